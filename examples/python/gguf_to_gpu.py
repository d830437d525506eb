"""Load one quantized tensor of a GGUF model onto the GPU, as f16.

python gguf_to_gpu.py SmolLM2-135M-Instruct-Q4_K_M.gguf blk.3.ffn_down.weight
"""

import sys

# [load]
import gguf
import pitchview as pv
import torch


def load(path: str, name: str, device: str = "cuda") -> torch.Tensor:
    tensor = {each.name: each for each in gguf.GGUFReader(path).tensors}[name]
    shape = tensor.shape[::-1].tolist()  # GGUF lists the fastest axis first.
    weights = torch.empty(shape, dtype=torch.float16, device=device)
    pv.decode(tensor.data, tensor.tensor_type.name, out=weights)
    return weights
    # [load]


if __name__ == "__main__":
    print(load(sys.argv[1], sys.argv[2]))
