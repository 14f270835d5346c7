"""The env and a policy over gRPC, as `headway.proto` defines them. Needs the `grpc` extra."""
