"""Record the loss and gradient norm of each backward pass, and the norms at each optimizer step.

Nothing here changes a tensor or draws from torch's generator, so the job's own numbers stay as they are.
"""

from __future__ import annotations

import atexit
import functools
import itertools
import math
import os
import time
import weakref
from typing import Any, Callable, Iterator

from . import records, seeding
from .budget import Budget

_DETAILED_STEPS = 2
"""For this many steps, each parameter's own norms are recorded too."""
_SECONDS_BETWEEN_GPU_READS = 2


def watch(torch: Any) -> None:
    """Put the hooks into torch."""
    watcher = _Watcher(torch)
    # Tensor.backward looks this function up at each call.
    torch.autograd.backward = watcher.around_backward(torch.autograd.backward)
    # After the step, since Lightning and L-BFGS compute the gradients inside it.
    if hasattr(torch.optim.Optimizer, "profile_hook_step"):
        from torch.optim.optimizer import register_optimizer_step_post_hook

        register_optimizer_step_post_hook(watcher.after_step)
    else:
        _wrap_every_step(torch.optim.Optimizer, watcher.after_step)
    atexit.register(watcher.finish)


def _wrap_every_step(base: Any, after_step: Callable[[Any], None]) -> None:
    """Call `after_step` after each optimizer's step, in a torch before 2.0, which has no global hooks."""
    initialise, wrapped = base.__init__, set()

    def initialise_and_wrap(optimizer: Any, *args: Any, **kwargs: Any) -> None:
        initialise(optimizer, *args, **kwargs)
        kind = type(optimizer)
        if kind in wrapped:
            return
        wrapped.add(kind)
        step = kind.step

        @functools.wraps(step)
        def step_and_record(self: Any, *args: Any, **kwargs: Any) -> Any:
            result = step(self, *args, **kwargs)
            after_step(self)
            return result

        kind.step = step_and_record

    base.__init__ = initialise_and_wrap


class _Watcher:
    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._backward_depth = 0
        self._counts: dict[str, int] = {}
        self._optimizers: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        """The number of each optimizer, in the order of their first steps."""
        self._optimizer_numbers = itertools.count(1)
        self._leaves: dict[int, Any] | None = None
        """While a backward pass is being measured, the tensors that it gives gradients to, by `id`."""
        self._waiting: list[tuple[str, int, Any]] = []
        self._last_read = time.perf_counter()
        self._introduced_in: int | None = None
        self._loss_budget = Budget(0.005)
        self._pass_budget = Budget(0.0125)
        self._step_budget = Budget(0.0125)

    def around_backward(self, backward: Any) -> Any:
        @functools.wraps(backward)
        def backward_and_record(tensors: Any, *args: Any, **kwargs: Any) -> Any:
            if self._is_compiling():
                return backward(tensors, *args, **kwargs)
            with records.reporting_failure():
                self._before_backward(tensors)
            self._backward_depth += 1
            try:
                result = backward(tensors, *args, **kwargs)
            finally:
                self._backward_depth -= 1
            with records.reporting_failure():
                self._after_backward()
            return result

        return backward_and_record

    def _before_backward(self, tensors: Any) -> None:
        outputs = tensors if isinstance(tensors, (list, tuple)) else [tensors]
        outputs = [output for output in outputs if self._torch.is_tensor(output)]
        # Activation checkpointing starts inner passes. They have no loss, and their inputs are no weights.
        is_inner = self._backward_depth > 0
        if not is_inner:
            step = self._next("backward")
            self._leaves = {} if self._pass_budget.is_due(step) else None
            if outputs and self._loss_budget.is_due(step):
                with self._loss_budget.spending(step):
                    loss = _local(outputs[0])
                    self._record("loss", step, loss if loss.numel() == 1 else loss.float().mean())
        if self._leaves is not None:
            with self._pass_budget.spending():
                for leaf in _leaves_below(outputs):
                    if not is_inner or isinstance(leaf, self._torch.nn.Parameter):
                        self._leaves[id(leaf)] = leaf

    def _after_backward(self) -> None:
        """Record the gradient norm before any clipping can hide its size, whichever library clips."""
        if self._backward_depth or self._leaves is None:
            return
        leaves, self._leaves = self._leaves.values(), None
        step = self._counts["backward"]
        with self._pass_budget.spending(step):
            gradients = [leaf.grad for leaf in leaves if leaf.grad is not None]
            if gradients:
                self._record("unclipped", step, self._squared_norms(gradients).sum().sqrt())

    def after_step(self, optimizer: Any, *_: object) -> None:
        if self._is_compiling():
            return
        with records.reporting_failure():
            if optimizer not in self._optimizers:
                self._optimizers[optimizer] = next(self._optimizer_numbers)
                # The budget may skip the last step, so the weights are measured when the optimizer goes.
                last = (optimizer.param_groups, self._optimizers[optimizer], os.getpid())
                weakref.finalize(optimizer, self._record_final_weights, *last)
            number = self._optimizers[optimizer]
            step = self._next(f"step {number}")
            if self._step_budget.is_due(step):
                with self._step_budget.spending(step):
                    self._record_norms(optimizer, number, step)

    def finish(self) -> None:
        """Write what is still waiting, and how many passes and steps there were in all."""
        with records.reporting_failure():
            self._introduce()
            self._read_waiting()
            records.write("counts", self._counts)

    def _is_compiling(self) -> bool:
        compiler = getattr(self._torch, "compiler", None)
        return bool(compiler and hasattr(compiler, "is_compiling") and compiler.is_compiling())

    def _next(self, counter: str) -> int:
        self._counts[counter] = self._counts.get(counter, 0) + 1
        return self._counts[counter]

    def _record_norms(self, optimizer: Any, number: int, step: int) -> None:
        parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
        trained = [parameter for parameter in parameters if parameter.grad is not None]
        if not trained:  # an optimizer that clears the gradients itself
            trained = [parameter for parameter in parameters if parameter.requires_grad]
        gradients = [parameter.grad for parameter in trained if parameter.grad is not None]
        for name, tensors in (("gradients", gradients), ("weights", trained)):
            if tensors:
                squares = self._squared_norms(tensors)
                self._record(f"{name} {number}", step, squares.sum().sqrt())
                if step <= _DETAILED_STEPS:
                    records.write("each", f"{name} {number}", step, [math.sqrt(x) for x in squares.tolist()])

    def _record_final_weights(self, groups: list[Any], number: int, pid: int) -> None:
        if os.getpid() != pid or self._is_compiling():  # a forked worker has only a copy of the optimizer
            return
        with records.reporting_failure():
            weights = [weight for group in groups for weight in group["params"] if weight.requires_grad]
            if weights:
                norm = self._squared_norms(weights).sum().sqrt()
                records.write("value", f"final {number}", self._counts[f"step {number}"], norm.item())

    def _squared_norms(self, tensors: list[Any]) -> Any:
        """Return each tensor's sum of squares. On the CPU, `norm` is too inexact for large tensors."""
        squares = []
        for tensor in map(_local, tensors):
            if tensor.is_sparse:
                tensor = tensor.coalesce().values()
            if tensor.is_complex():
                tensor = tensor.abs()
            if tensor.element_size() < 4:
                tensor = tensor.float()
            squares.append((tensor * tensor).sum().float())
        return self._torch.stack([square.to(squares[0].device) for square in squares])

    def _record(self, series: str, step: int, value: Any) -> None:
        """Write a value. One on a GPU waits, since reading each at once would stall the device."""
        self._introduce()
        if value.device.type == "cpu":
            records.write("value", series, step, value.item())
            return
        self._waiting.append((series, step, value.clone()))
        if time.perf_counter() - self._last_read > _SECONDS_BETWEEN_GPU_READS:
            self._read_waiting()

    def _read_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        for series, step, value in waiting:
            records.write("value", series, step, value.item())
        self._last_read = time.perf_counter()

    def _introduce(self) -> None:
        """Record this process's rank and random state, at its first measurement or else at its exit."""
        if self._introduced_in == os.getpid():
            return
        self._introduced_in = os.getpid()
        distributed = self._torch.distributed
        has_group = distributed.is_available() and distributed.is_initialized()
        rank = distributed.get_rank() if has_group else int(os.environ.get("RANK") or 0)
        records.write("process", rank, *seeding.describe(self._torch))


def _leaves_below(outputs: list[Any]) -> Iterator[Any]:
    """Yield the tensors that a backward pass from these outputs will give gradients to."""
    waiting = [output.grad_fn for output in outputs if output.grad_fn is not None]
    seen = set(waiting)
    while waiting:
        node = waiting.pop()
        if type(node).__name__ == "AccumulateGrad":
            yield node.variable
        for below, _ in node.next_functions:
            if below is not None and below not in seen:
                seen.add(below)
                waiting.append(below)


def _local(tensor: Any) -> Any:
    """Return the tensor without its history, and of a sharded one only this rank's part."""
    tensor = tensor.detach()
    return tensor.to_local() if hasattr(tensor, "to_local") else tensor
