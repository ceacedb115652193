"""The training job that benchmark.py runs in each tool's environment: a small CNN and a transformer layer."""

import torch
from torch import nn
from torchvision.transforms import v2

torch.manual_seed(0)
labels = torch.arange(32) % 4
images = v2.Normalize([0.0] * 3, [1.0] * 3)(torch.randn(32, 3, 16, 16) + labels.view(-1, 1, 1, 1))
tokens = torch.randn(32, 8, 16) + labels.view(-1, 1, 1)
cnn = nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 14 * 14, 4))
layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
transformer = nn.Sequential(layer, nn.Flatten(), nn.Linear(8 * 16, 4))

for model, inputs in ((cnn, images), (transformer, tokens)):
    optimizer, losses = torch.optim.Adam(model.parameters(), 3e-3), []
    for _ in range(30):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 2, losses
