"""Compiling a tree of kernels as a C compiler would: optimise once, and make machine code once.

Left alone, Numba optimises each function together with all that it calls and makes machine code for the lot,
so a leaf is worked on again at every level above it. Here a kernel that kernels call stays as LLVM's bitcode,
and only the function that Python calls is finished.
"""

import functools
import secrets
from typing import Any

from llvmlite import binding as llvm
from numba.core import bytecode, codegen, compiler, config, types

# Numba tells functions of one name apart by a count, which would repeat in another process. Parts from
# several processes are linked together, and the linker keeps just one function of each name.
bytecode.FunctionIdentity._unique_ids = iter(lambda: secrets.randbits(60), None)
# Numba writes out a kernel's argument types at every pass, and a game's record runs to pages.
types.Record.__repr__ = functools.cache(types.Record.__repr__)  # type: ignore[method-assign]


class _Program(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A function that Python calls, with all its parts. Kernels count no references, so none are pruned."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                builder = self._codegen._pass_builder()
                builder.getFunctionPassManager().run(function, builder)

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            # Nothing outside calls a part. Told so, LLVM inlines it as readily as in several rounds.
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = llvm.Linkage.internal
        tuning = llvm.create_pipeline_tuning_options(speed_level=int(config.OPT))
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        tuning.loop_unrolling = tuning.loop_interleaving = False  # they cost time to compile, and gain none
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class Part(_Program):
    """A kernel for one signature, with all that it calls, to be linked into its callers."""

    signature: Any
    descriptor: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def stored(self) -> tuple[Any, ...]:
        """Return what `restored` takes, which can be pickled."""
        return self.name, self.signature, self.descriptor, self._get_module_for_linking().as_bitcode()

    @staticmethod
    def restored(generator: Any, name: str, signature: Any, descriptor: Any, bitcode: bytes) -> "Part":
        """Return the part that was `stored`."""
        part = Part(generator, name)
        part.signature, part.descriptor = signature, descriptor
        part._shared_module, part._finalized = llvm.parse_bitcode(bitcode), True
        return part


class ProgramCompiler(compiler.Compiler):  # type: ignore[misc]
    """Numba's own pipeline, for a function that Python calls."""

    library = _Program

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


class _PartCompiler(ProgramCompiler):
    library = Part


def compile_part(dispatcher: Any, arguments: tuple[Any, ...]) -> Part:
    """Compile a dispatcher's function for arguments of these types."""
    flags = compiler.Flags()
    dispatcher.targetdescr.options.parse_as_flags(flags, dispatcher.targetoptions)
    flags.no_compile = flags.no_cpython_wrapper = True
    contexts = dispatcher.typingctx, dispatcher.targetctx
    result = _PartCompiler(*contexts, None, arguments, None, flags, {}).compile_extra(dispatcher.py_func)
    part: Part = result.library
    part.signature, part.descriptor = result.signature, result.fndesc
    part.descriptor.typemap = part.descriptor.calltypes = None  # they are large, and cannot be pickled
    part.finalize()
    return part
