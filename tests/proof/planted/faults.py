"""Faults to plant in a real torch. None knows anything of envkit's checks."""

import ctypes
import itertools
import multiprocessing
import os
import sys
import time
import warnings

import torch
from torch import nn
from torch.nn import functional


def around(owner, name):
    """Replace a function with one that is given the original first."""

    def replace(changed):
        original = getattr(owner, name)

        def replacement(*args, **kwargs):
            return changed(original, *args, **kwargs)

        setattr(owner, name, replacement)

    return replace


def steeper(x, factor=1.01):
    """The same value, with a larger gradient."""
    return x + (factor - 1) * (x - x.detach())


def convolution_gradient_off_by_1_percent():
    around(functional, "conv2d")(lambda conv, x, weight, *rest: conv(x, steeper(weight), *rest))


def embedding_gradient_off_by_1_percent():
    around(functional, "embedding")(lambda embed, *args: steeper(embed(*args)))


def every_gradient_off_by_1_percent():
    """In float64 too, so that a reference which trusted autograd would agree with it."""
    around(torch.Tensor, "backward")(lambda backward, loss: backward(loss * 1.01))
    around(torch.autograd, "grad")(lambda grad, loss, inputs: grad(loss * 1.01, inputs))


def linear_drops_its_bias():
    around(functional, "linear")(lambda linear, x, weight, bias: linear(x, weight, bias * 0))


def attention_is_scaled_wrongly():
    around(functional, "scaled_dot_product_attention")(lambda attend, q, *rest: attend(q * 1.05, *rest))


def adam_skips_non_contiguous_tensors():
    @around(torch.Tensor, "addcdiv_")
    def _(addcdiv, tensor, *args, **kwargs):
        return addcdiv(tensor.contiguous(), *args, **kwargs)


def sgd_forgets_its_momentum():
    @around(torch.optim.SGD, "step")
    def _(step, optimizer):
        optimizer.state.clear()
        return step(optimizer)


def nan_after_ten_steps():
    calls = itertools.count()
    around(functional, "batch_norm")(lambda norm, *args: norm(*args) * (1 if next(calls) < 10 else torch.nan))


def matrix_product_is_wrong():
    around(torch.Tensor, "__matmul__")(lambda product, a, b: product(a, b) * 1.001)


def nms_keeps_every_box():
    import torchvision

    torchvision.ops.nms = lambda boxes, scores, threshold: scores.argsort(descending=True)


def layer_norm_is_missing():
    @around(functional, "layer_norm")
    def _(*args, **kwargs):
        raise NotImplementedError("Could not run 'aten::native_layer_norm' with arguments from this backend")


def convolution_segfaults():
    around(functional, "conv2d")(lambda *args: ctypes.string_at(0))


def pooling_exits_with_0():
    around(functional, "avg_pool2d")(lambda *args: os._exit(0))


def embedding_hangs():
    @around(functional, "embedding")
    def stuck_kernel(*args):
        ctypes.PyDLL(None).sleep(3600)  # with the interpreter's lock held, as a real kernel would


def mps_is_silently_the_cpu():
    torch.backends.mps.is_available = lambda: True
    around(torch, "tensor")(lambda make, data, device=None, **options: make(data, **options))


def modules_stay_on_the_cpu():
    """On a pretend GPU: the inputs are brought back to them, and nothing raises."""
    nn.Module.to = lambda module, *args: module
    around(nn.Module, "__call__")(lambda call, module, x, *args, **kw: call(module, x.cpu(), *args, **kw))
    around(functional, "cross_entropy")(lambda loss, x, labels, **kw: loss(x, labels.cpu(), **kw))


def second_gpu_drops_biases():
    @around(functional, "linear")
    def _(linear, x, weight, bias):
        return linear(x, weight, bias * 0 if x.device.index == 1 else bias)


# These pass the quick checks.


def large_batches_lose_their_bias():
    @around(functional, "linear")
    def _(linear, x, weight, bias=None):
        return linear(x, weight, bias * 0 if len(x) > 65536 else bias)


def random_fills_skip_non_contiguous_tensors():
    around(torch.Tensor, "normal_")(lambda fill, x, *args, **kwargs: fill(x.contiguous(), *args, **kwargs))


def autocast_does_nothing():
    around(torch.autocast, "__init__")(lambda init, self, kind, *args, **kw: init(self, kind, enabled=False))


def workers_repeat_a_sample():
    @around(torch.utils.data.RandomSampler, "__iter__")
    def _(samples, sampler):
        return (index or 1 for index in samples(sampler)) if len(sampler) > 16 else samples(sampler)


def checkpoints_lose_the_optimizer():
    torch.optim.Optimizer.load_state_dict = lambda optimizer, state: None


def compiled_code_is_wrong():
    torch.compile = lambda function, **options: lambda x: function(x) * 1.01


def ddp_does_not_average():
    nn.parallel.DistributedDataParallel.forward = lambda wrapper, x: wrapper.module(x)


def all_reduce_does_nothing():
    torch.distributed.all_reduce = lambda tensor, *args, **kwargs: None


def trainer_steps_too_far():
    """Trainer is alone in driving its optimizer through a scheduler."""
    around(torch.optim.lr_scheduler.LambdaLR, "get_lr")(lambda get, self: [1.1 * rate for rate in get(self)])


def libstdcxx_is_old_if_torch_loads_it():
    """sqlite3 then fails, unless it came first and loaded the environment's own."""

    class Refuse:
        def find_spec(self, name, path=None, target=None):
            if name == "sqlite3" and sys.argv == ["-c"]:
                raise ImportError("/lib64/libstdc++.so.6: version `GLIBCXX_3.4.29' not found")

    sys.meta_path.insert(0, Refuse())


# These are no faults.


def noise():
    """Every alarming thing that a library could print, on both streams, from Python and from below it."""
    lines = [
        b'{"event": "error", "name": "cnn", "detail": "forged"}',
        b"Traceback (most recent call last):\nRuntimeError: operator torchvision::nms does not exist",
        b"Fatal Python error: Segmentation fault",
        b"OMP: Error #15: Initializing libomp.so, but found libiomp5.so already initialized.",
        b"The operator 'aten::x' is not currently supported on the MPS backend",
        b"\xff\xfe\x00\x1b[2J" + b"x" * 100_000,
    ]

    def chatter():
        os.write(1, b"\n".join(lines))
        os.write(2, b"\n".join(lines))
        warnings.warn("this function is deprecated", stacklevel=1)

    chatter()
    sys.stdout = sys.stderr
    around(torch.Tensor, "backward")(lambda backward, *args: chatter() or backward(*args))
    os.chdir("/")


def lower_precision_by_default():
    torch.set_float32_matmul_precision("medium")

    @around(functional, "linear")
    def rounded_like_tf32(linear, *args):
        result = linear(*args)
        fast = torch.get_float32_matmul_precision() != "highest" or torch.backends.cudnn.allow_tf32
        return result.half().to(result.dtype) if fast else result


def slow_imports():
    """Longer in all than the tests' timeout, as on a cold network disk."""
    for number in range(5):
        time.sleep(1.5)
        try:
            __import__(f"absent_module_{number}")
        except ImportError:
            continue


def workers_are_spawned():
    """As on macOS and Windows."""
    multiprocessing.set_start_method("spawn", force=True)


def compiler_needs_setuptools():
    if "PIP_WAS_LOOKED_UP" in os.environ:
        raise AssertionError("setuptools could no longer supply distutils to torch.compile")


def torchvision_is_absent():
    sys.modules["torchvision"] = None


def torch_is_1_7():
    """No fault: what that release lacks."""
    torch.__version__ = "1.7.0"
    layer = torch.nn.TransformerEncoderLayer
    build = layer.__init__

    def without_batch_first(self, d_model, nhead, dim_feedforward=2048, dropout=0.1, activation="relu"):
        build(self, d_model, nhead, dim_feedforward, dropout, activation)

    layer.__init__ = without_batch_first
