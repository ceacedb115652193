"""Exercise the libraries of models."""

from __future__ import annotations

from typing import Any

from ..inventory import is_installed
from ..job import Skipped
from .tools import exercise, need, need_device, new_folder, require, require_close, train_step

TINY = {
    "vocab_size": 8,
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}


def saved_bert() -> str:
    """Save a tiny BERT with its vocabulary, and return the folder."""
    transformers, folder = need("transformers"), new_folder()
    transformers.BertModel(transformers.BertConfig(**TINY)).save_pretrained(str(folder))
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ntwo\nwords\n")
    return str(folder)


@exercise("transformers", "saved, loaded and trained a tiny language model")
def language_model(transformers: Any, device: str) -> None:
    """It is a Llama, whose rotary embeddings torch may send to a compiler. Before 2023 it is a BERT."""
    tokens, folder = need("torch").tensor([[1, 2, 3, 4]], device=device), str(new_folder())
    has_llama = "LlamaConfig" in dir(transformers)
    config = transformers.LlamaConfig(**TINY) if has_llama else transformers.BertConfig(**TINY)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder).to(device).train()
    train_step(model, model(input_ids=tokens, labels=tokens).loss)
    if is_installed("accelerate"):
        require(transformers.Trainer, "there is no Trainer")


@exercise("sentence_transformers", "embedded a sentence")
def embed(sentence_transformers: Any, device: str) -> None:
    if sentence_transformers.__version__.startswith(("0.", "1.")):
        raise Skipped("releases before 2.0 cannot load a plain BERT")
    model = sentence_transformers.SentenceTransformer(saved_bert(), device=device)
    require(model.encode(["two words"]).shape == (1, 16), "the embedding has the wrong shape")


@exercise("peft", "trained a LoRA adapter for a step")
def lora(peft: Any, device: str) -> None:
    torch, transformers = need("torch"), need("transformers")
    base = transformers.BertForSequenceClassification(transformers.BertConfig(**TINY))
    config = peft.LoraConfig(task_type="SEQ_CLS", r=2, lora_alpha=2, lora_dropout=0.0)
    model = peft.get_peft_model(base, config).to(device)
    tokens, labels = torch.tensor([[1, 2, 3]], device=device), torch.tensor([1], device=device)
    train_step(model, model(input_ids=tokens, labels=labels).loss)


@exercise("diffusers", "trained a tiny autoencoder for a step, and added a scheduler's noise")
def autoencoder(diffusers: Any, device: str) -> None:
    torch = need("torch")
    model = diffusers.AutoencoderKL(block_out_channels=(32,)).to(device)
    image, steps = torch.randn(1, 3, 8, 8).to(device), torch.tensor([1], device=device)
    noisy = diffusers.DDPMScheduler().add_noise(image, torch.ones_like(image), steps)
    train_step(model, (model(noisy).sample - image).pow(2).mean())
    if is_installed("transformers"):
        require(diffusers.StableDiffusionPipeline, "there is no StableDiffusionPipeline")


@exercise("timm", "trained a tiny vision transformer for a step")
def vision_transformer(timm: Any, device: str) -> None:
    image = need("torch").randn(2, 3, 32, 32).to(device)
    model = timm.models.vision_transformer.VisionTransformer(img_size=32, embed_dim=24, depth=1).to(device)
    train_step(model, model(image).pow(2).mean())


@exercise("torch_geometric", "trained a graph layer, and searched for neighbours where it has the means")
def graph_layer(geometric: Any, device: str) -> None:
    torch, layers = need("torch"), need("torch_geometric.nn")
    points, edges = torch.randn(4, 3), torch.tensor([[0, 1, 2, 3], [1, 2, 3, 0]])
    if is_installed("torch_cluster"):
        place = device if device.startswith("cuda") else "cpu"
        require(layers.knn_graph(points.to(place), k=2).shape == (2, 8), "knn_graph found other edges")
    if is_installed("pyg_lib") or is_installed("torch_sparse"):
        graph = geometric.data.Data(x=points, edge_index=edges)
        sample = next(iter(need("torch_geometric.loader").NeighborLoader(graph, num_neighbors=[1])))
        require(sample.num_nodes == 2, "NeighborLoader sampled other nodes")
    layer = layers.GCNConv(3, 2).to(device)
    train_step(layer, layer(points.to(device), edges.to(device)).pow(2).mean())


@exercise("torchao", "quantised a layer's weights to 8 bits")
def quantise(_: Any, device: str) -> None:
    torch, quantization = need("torch"), need("torchao.quantization")
    need_device(device, "cpu", "cuda", "xpu")
    model, batch = torch.nn.Sequential(torch.nn.Linear(32, 32)).to(device), torch.randn(2, 32).to(device)
    exact = model(batch).detach()
    config = getattr(quantization, "Int8WeightOnlyConfig", None) or quantization.int8_weight_only
    quantization.quantize_(model, config())
    require_close(model(batch).detach(), exact, 0.1)


@exercise("onnxruntime", "ran a model on the CPU")
def sigmoid(onnxruntime: Any, _: str) -> None:
    path = need("onnxruntime.datasets").get_example("sigmoid.onnx")
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    (result,) = session.run(None, {"x": need("numpy").zeros((3, 4, 5), "float32")})
    require(abs(result - 0.5).max() < 1e-4, "the sigmoid of 0 is not a half")


@exercise("sklearn", "fitted a classifier")
def logistic_regression(_: Any, __: str) -> None:
    classifier = need("sklearn.linear_model").LogisticRegression().fit([[-1.0], [1.0]], [0, 1])
    score = need("sklearn.metrics").accuracy_score([0, 1], classifier.predict([[-2.0], [2.0]]))
    require(score == 1, "it misclassifies two points on a line")
