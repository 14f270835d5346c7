"""The value heads: a scalar, PopArt and HL-Gauss (Farebrother et al., 2024, "Stop Regressing").

With HL-Gauss the critic gives a histogram over bins of equal width in signed-log space. It trains by
cross-entropy against a Gaussian around the target.
"""

import math

import torch
from torch import Tensor, nn

from ..store.errors import HeadwayError
from .config import NetworkConfig

_DEFAULT_MAX_RETURN = 100_000.0
_SIGMA_IN_BINS = 0.75
_SPARE_BINS = 4  # past each end, so that no target's Gaussian is cut off
_SCALARS_IN_THE_SUPPORT = 20
_TRACKING, HUBER_DELTA = 0.2, 5.0
_LEAST_SCALE = 0.02
"""As a share of the mean return, so that returns which are all alike do not magnify noise."""


def signed_log(values: Tensor) -> Tensor:
    """Return sign(x) log(1 + |x|)."""
    return values.sign() * values.abs().log1p()


class Scalar(nn.Module):
    """A value head for a critic that outputs one number, in units of a twentieth of the largest return."""

    outputs = 1

    def __init__(self, max_return: float) -> None:
        super().__init__()
        self._unit = max_return / _SCALARS_IN_THE_SUPPORT

    def outputs_for_zero(self) -> Tensor:
        """Return the outputs that stand for a return of 0."""
        return torch.zeros(1)

    def mean(self, outputs: Tensor) -> Tensor:
        """Return the (rows,) values of (rows, 1) outputs."""
        return outputs[:, 0] * self._unit

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return the (rows,) squared errors of (rows, 1) outputs against (rows,) target returns."""
        return (outputs[:, 0] - targets / self._unit) ** 2


class PopArt(nn.Module):
    """A value head for returns of any sign and scale, whose critic outputs one standardised number.

    The mean and the deviation follow the returns, and the critic's last layer is corrected so that no value
    changes when they do (van Hasselt et al., 2016).
    """

    outputs = 1
    shift: Tensor
    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("shift", torch.zeros(1))
        self.register_buffer("scale", torch.ones(1))

    def outputs_for_zero(self) -> Tensor:
        """Return the outputs that stand for a return of 0."""
        return -self.shift / self.scale

    def mean(self, outputs: Tensor) -> Tensor:
        """Return the (rows,) values of (rows, 1) outputs."""
        return outputs[:, 0] * self.scale + self.shift

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return the (rows,) Huber losses against (rows,) target returns, in deviations."""
        return nn.functional.huber_loss(
            outputs[:, 0], (targets - self.shift) / self.scale, "none", HUBER_DELTA
        )

    def fit(self, returns: Tensor, share: float = 1) -> None:
        """Move the statistics this share of the way to those of some returns."""
        shift = self.shift + share * (returns.mean() - self.shift)
        earlier = self.scale**2 + (self.shift - shift) ** 2
        scale = ((1 - share) * earlier + share * ((returns - shift) ** 2).mean()).sqrt()
        scale = torch.maximum(scale, _LEAST_SCALE * shift.abs())
        self.shift.copy_(shift)
        self.scale.copy_(torch.where(scale > 1e-12, scale, self.scale))

    @torch.no_grad()
    def track(self, returns: Tensor, last_layer: nn.Linear) -> None:
        """Follow an update's returns, and keep the values as they are."""
        shift, scale = self.shift.clone(), self.scale.clone()
        self.fit(returns, _TRACKING)
        last_layer.weight.mul_(scale / self.scale)
        last_layer.bias.mul_(scale).add_(shift - self.shift).div_(self.scale)


class Histogram(nn.Module):
    """The HL-Gauss value head, for a critic that outputs a logit for each bin of returns.

    The bins cover `min_return` to `max_return`, and have equal widths in `signed_log` space, where a return
    is counted in `unit`s. So they are about even below one unit, and grow in proportion above it.
    """

    edges: Tensor
    values: Tensor

    def __init__(self, bins: int, max_return: float, min_return: float = 0, unit: float = 1) -> None:
        super().__init__()
        self.outputs, self.max_return, self.min_return, self._unit = bins, max_return, min_return, unit
        low, high = -math.log1p((1 - min_return) / unit), math.log1p(max_return / unit)
        spare = min(_SPARE_BINS, bins // 4)
        width = (high - low) / (bins - 2 * spare)
        self.sigma = _SIGMA_IN_BINS * width
        edges = low + width * (torch.arange(bins + 1) - spare)
        centres = (edges[:-1] + edges[1:]) / 2
        # Blurring in log space inflates the raw mean. Bootstrapping would compound that, so take it out.
        inflation = (self.sigma**2 + width**2 / 12) / 2
        self.register_buffer("edges", edges, persistent=False)
        values = unit * centres.sign() * (centres.abs() - inflation).expm1()
        self.register_buffer("values", values, persistent=False)

    def outputs_for_zero(self) -> Tensor:
        """Return logits whose mean is near 0, and which still leave every bin within reach of learning."""
        return -2 * signed_log(self.values).abs()

    def mean(self, logits: Tensor) -> Tensor:
        """Return the (rows,) means of (rows, bins) logits, within the range that `loss` accepts."""
        return (logits.softmax(-1) @ self.values).clamp(float(self.min_return), float(self.max_return))

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Return the (rows,) cross-entropies of (rows, bins) logits against (rows,) target returns.

            loss = -sum_i q_i log softmax(logits)_i

        Here q_i is the mass in bin i of a Gaussian centred on `signed_log(target)`, whose standard deviation
        is 0.75 of a bin's width.
        """
        if (largest := float(targets.max())) > self.max_return:
            raise HeadwayError(
                f"a return of {largest:.0f} is past the critic's support of {self.max_return:.0f}; "
                "raise network.max_return and train a new network"
            )
        if (least := float(targets.min())) < self.min_return - 1:
            raise HeadwayError(
                f"a return of {least:.0f} is below the critic's support of {self.min_return:.0f}; "
                "lower network.min_return and train a new network"
            )
        scaled = (self.edges - signed_log(targets / self._unit)[:, None]) / (self.sigma * math.sqrt(2))
        below = torch.erf(scaled)
        wanted = below.diff() / (below[:, -1:] - below[:, :1])
        return -(wanted * logits.log_softmax(-1)).sum(-1)


ValueHead = Histogram | PopArt | Scalar


def value_head(config: NetworkConfig) -> ValueHead:
    """Make the head that the settings ask for. Its `outputs` is how many numbers the critic must give."""
    top = config.max_return or _DEFAULT_MAX_RETURN
    return Scalar(top) if config.critic == "scalar" else Histogram(config.value_bins, top, config.min_return)
