"""Train one small model on the device and on the CPU, and check that they learn the same."""

import torch
import torch_toy  # noqa: F401
from torch import nn


class Swish(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x * torch.sigmoid(1.5 * x) if x.is_cpu else torch.ops.toy.swish(x, 1.5)


def train(device: str) -> tuple[list[float], list[torch.Tensor]]:
    torch.manual_seed(0)
    images = torch.randn(64, 1, 6, 6)
    labels = (images.mean((1, 2, 3)) > 0).long()
    model = nn.Sequential(
        nn.Conv2d(1, 4, 3), nn.ReLU(inplace=True), nn.Flatten(), nn.Linear(64, 16), Swish(), nn.Linear(16, 2)
    ).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    losses = []
    for _ in range(30):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(images.to(device)), labels.to(device))
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses, [parameter.cpu() for parameter in model.parameters()]


if __name__ == "__main__":
    losses, weights = train("toy")
    torch.testing.assert_close((losses, weights), train("cpu"), rtol=1e-3, atol=1e-4)
    print(f"toy: the loss fell from {losses[0]:.3f} to {losses[-1]:.3f}, as on the CPU")
