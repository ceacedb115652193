"""Exercise the libraries that run or watch a training loop."""

from __future__ import annotations

from typing import Any

from .models import TINY
from .tools import exercise, need, need_device, new_folder, require, require_close


@exercise("accelerate", "trained a layer for a step")
def accelerator_step(accelerate: Any, device: str) -> None:
    torch, accelerator = need("torch"), accelerate.Accelerator(cpu=device == "cpu")
    need_device(device, accelerator.device.type)
    layer = torch.nn.Linear(2, 1)
    loader = torch.utils.data.DataLoader(torch.ones(2, 2), batch_size=2)
    layer, optimizer, loader = accelerator.prepare(layer, torch.optim.SGD(layer.parameters(), 0.5), loader)
    before = layer.bias.detach().clone()
    for batch in loader:
        accelerator.backward(layer(batch).sum())
        optimizer.step()
    require_close(layer.bias.detach(), before - 1, 1e-3)


@exercise("lightning", "fitted a module for a step")
@exercise("pytorch_lightning", "fitted a module for a step")
def lightning_step(lightning: Any, device: str) -> None:
    need_device(device, "cpu", "cuda", "mps")
    torch, (kind, _, index) = need("torch"), device.partition(":")

    class Model(lightning.LightningModule):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.weight = torch.nn.Parameter(torch.zeros(1))

        def training_step(self, batch: Any, batch_idx: int) -> Any:
            return (self.weight * batch).sum()

        def configure_optimizers(self) -> Any:
            return torch.optim.SGD(self.parameters(), 1.0)

    accelerator, devices = ("gpu", [int(index or 0)]) if kind == "cuda" else (kind, 1)
    trainer = lightning.Trainer(
        accelerator=accelerator, devices=devices, max_epochs=1, logger=False, default_root_dir=new_folder()
    )
    model = Model()
    trainer.fit(model, torch.utils.data.DataLoader(torch.ones(1, 1)))
    require_close(model.weight.detach(), -torch.ones(1), 1e-3)


@exercise("trl", "fine-tuned a tiny Llama for a step")
def supervised_step(trl: Any, device: str) -> None:
    transformers, tokenizers, folder = need("transformers"), need("tokenizers"), str(new_folder())
    arguments = trl.SFTConfig(
        output_dir=folder,
        max_steps=1,
        dataset_text_field="text",
        use_cpu=device == "cpu",
        bf16=False,
        save_strategy="no",
        report_to=[],
    )
    need_device(device, arguments.device.type)
    arguments._n_gpu = min(arguments.n_gpu, 1)  # or Trainer would spread one sample over every GPU
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"end": 0, "word": 1}, unk_token="word"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="end", pad_token="end")
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    tokenizer.init_kwargs["model_input_names"] = tokenizer.model_input_names
    tokenizer.save_pretrained(folder)
    transformers.LlamaForCausalLM(transformers.LlamaConfig(**TINY)).save_pretrained(folder)
    texts = need("datasets").Dataset.from_dict({"text": ["word word word"] * 2})
    loss = trl.SFTTrainer(model=folder, args=arguments, train_dataset=texts).train().training_loss
    require(0 < loss < 100, f"the loss is {loss}")


@exercise("torchmetrics", "computed a metric")
def mean_squared_error(torchmetrics: Any, device: str) -> None:
    ones = need("torch").ones(2, device=device)
    require(float(torchmetrics.MeanSquaredError().to(device)(ones * 3, ones)) == 4, "the metric is wrong")


@exercise("tensorboard", "logged a number through torch")
def log_scalar(_: Any, __: str) -> None:
    folder = new_folder()
    with need("torch.utils.tensorboard").SummaryWriter(str(folder)) as writer:
        writer.add_scalar("loss", 1.0, 0)
    require(any(b"loss" in file.read_bytes() for file in folder.iterdir()), "the log lacks the number")


@exercise("matplotlib", "drew a plot")
def plot(_: Any, __: str) -> None:
    figure, path = need("matplotlib.figure").Figure(figsize=(1, 1)), new_folder() / "plot.png"
    figure.add_subplot().plot([1, 2])
    figure.savefig(str(path))
    require(path.stat().st_size, "the picture is empty")
