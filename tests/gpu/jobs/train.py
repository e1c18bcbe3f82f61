"""train.py NAME: a PyTorch job that makes one mistake, or none."""

import os
import sys

import torch
import torch.distributed as dist
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader


def classifier():
    return nn.Sequential(nn.Conv2d(3, 8, 3), nn.Flatten(), nn.Linear(288, 10)).cuda()


def step(model, label=2):
    labels = torch.tensor([1, label]).cuda()
    loss = functional.cross_entropy(model(torch.rand(2, 3, 8, 8).cuda()), labels)
    loss.backward()
    print("loss", loss.item(), flush=True)


def take(share):
    return torch.empty(int(torch.cuda.mem_get_info()[0] * share), dtype=torch.uint8, device="cuda")


def take_the_rest():
    kept = []
    for size in 1 << 30, 1 << 25, 1 << 21:
        while torch.cuda.mem_get_info()[0] > size + (4 << 20):
            kept.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
    return kept


def language_model():
    from transformers import GPT2Config, GPT2LMHeadModel

    return GPT2LMHeadModel(GPT2Config(n_layer=2, n_embd=64, n_head=2, n_positions=32)).cuda().eval()


def fit(devices):
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = nn.Linear(4, 1)

        def training_step(self, batch):
            return self.layer(batch).sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)

    trainer = lightning.Trainer(accelerator="gpu", devices=devices, max_epochs=1, barebones=True)
    trainer.fit(Module(), DataLoader(torch.rand(8, 4)))


def plain():
    step(classifier())


def compiled():
    step(torch.compile(classifier()))


def tuned():
    torch.backends.cudnn.benchmark = True
    step(classifier())
    print(nn.LSTM(8, 8).cuda()(torch.rand(4, 2, 8).cuda())[0].sum().item())


def generate():
    print(language_model().generate(torch.tensor([[1, 2]]).cuda(), max_new_tokens=4, do_sample=True))


def lightning_one():
    fit(1)


def halve_batch():
    size = 1 << 40
    while True:
        try:
            torch.empty(size, dtype=torch.uint8, device="cuda")
            break
        except torch.OutOfMemoryError as error:
            print("retrying with a smaller batch:", error, flush=True)
            size >>= 6
    for _ in range(3):
        plain()
    print("Training finished")


def missing_file():
    plain()
    torch.load("checkpoint.pt")


def wrong_width():
    nn.Linear(8, 4).cuda()(torch.rand(2, 9).cuda())


def silent_exit():
    tuned()
    sys.exit(3)


def label():
    step(classifier(), label=10)


def token():
    hidden = nn.Embedding(100, 16).cuda()(torch.tensor([[1, 100]]).cuda())
    print(nn.Linear(16, 4).cuda()(hidden).sum().item())


def token_then_lstm():
    embedding, lstm = nn.Embedding(100, 16).cuda(), nn.LSTM(16, 16).cuda()
    print(lstm(embedding(torch.tensor([[1, 100]]).cuda()))[0].sum().item())


def long_prompt():
    print(language_model()(torch.ones(1, 40, dtype=torch.long).cuda()).logits.sum().item())


def lookup():
    print(torch.rand(4).cuda()[torch.tensor([7]).cuda()])


def compiled_label():
    loss = torch.compile(functional.cross_entropy)
    print(loss(torch.rand(2, 10).cuda(), torch.tensor([1, 10]).cuda()).item())


def logits_as_probabilities():
    print(functional.binary_cross_entropy(torch.tensor([2.0]).cuda(), torch.ones(1).cuda()).item())


def sample():
    model = language_model()
    model.transformer.ln_f.weight.data.fill_(float("inf"))
    print(model.generate(torch.tensor([[1, 2]]).cuda(), max_new_tokens=4, do_sample=True))


def input_on_host():
    classifier()(torch.rand(2, 3, 8, 8))


def mask_on_host():
    torch.rand(4).cuda() * torch.ones(4)


def to_numpy():
    torch.rand(4).cuda().numpy()


def next_gpu():
    torch.ones(1).to(f"cuda:{torch.cuda.device_count()}")


def lightning_many():
    fit(torch.cuda.device_count() + 1)


def reduce_on(gpu):
    torch.cuda.set_device(gpu)
    dist.init_process_group("nccl")
    dist.all_reduce(torch.ones(1).cuda())
    dist.destroy_process_group()


def own_gpu():
    reduce_on(int(os.environ["LOCAL_RANK"]))


def first_gpu():
    reduce_on(0)


def worker():
    plain()
    next(iter(DataLoader(range(4), num_workers=1, collate_fn=lambda batch: torch.tensor(batch).cuda())))


def big_batches():
    plain()
    for batch in DataLoader(torch.rand(16, 1 << 20), batch_size=8, num_workers=2):
        batch.cuda()


def capture():
    values = torch.ones(4).cuda()
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        print((values * 2).sum().item())


def flash_in_float():
    query = torch.rand(1, 2, 16, 64).cuda()
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.FLASH_ATTENTION):
        functional.scaled_dot_product_attention(query, query, query)


def many_sequences():
    query = torch.rand(70000, 1, 4, 16, dtype=torch.half).cuda()
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.FLASH_ATTENTION):
        print(functional.scaled_dot_product_attention(query, query, query).sum().item())


def long_sequence():
    print(nn.LSTM(4, 4).cuda()(torch.rand(70000, 1, 4).cuda())[0].sum().item())


def integer_product():
    values = torch.ones(4, 4, dtype=torch.long).cuda()
    print(values @ values)


def extension():
    from torch.utils.cpp_extension import load_inline

    kernel = """
    #include <c10/cuda/CUDAException.h>
    __global__ void nothing() {}
    void launch() { nothing<<<1, 1>>>(); C10_CUDA_KERNEL_LAUNCH_CHECK(); }
    """
    host = "#include <pybind11/pybind11.h>\nvoid launch();"
    options = {"functions": "launch", "no_implicit_headers": True, "with_pytorch_error_handling": False}
    fused = load_inline("fused", host, kernel, **options)
    plain()
    fused.launch()


def attention_scores():
    query = torch.rand(64, 65536, 8).cuda()
    print((query @ query.transpose(1, 2)).sum().item())


def history():
    model = nn.Sequential(*(nn.Sequential(nn.Conv2d(64, 64, 1), nn.ReLU()) for _ in range(8))).cuda()
    total = 0
    while True:
        total += model(torch.rand(16, 64, 512, 512, device="cuda")).mean()


def weights():
    with torch.device("cuda"):
        nn.Sequential(*(nn.Linear(32768, 32768) for _ in range(999)))


def capped():
    torch.cuda.set_per_process_memory_fraction(0.01)
    take(0.1)


def snapshot_of_growth():
    torch.cuda.set_per_process_memory_fraction(0.01)
    torch.cuda.memory._record_memory_history(stacks="python")
    model, kept = nn.Linear(1024, 1024).cuda(), []
    try:
        while True:
            kept.append(model(torch.rand(1024, 1024, device="cuda")))
    except torch.cuda.OutOfMemoryError:
        torch.cuda.memory._dump_snapshot("growth.pickle")


def first_product_when_full():
    values = torch.rand(64, 64).cuda()
    kept = take_the_rest()
    print((values @ values).sum().item(), len(kept))


def first_convolution_when_full():
    model, images = nn.Conv2d(3, 8, 3).cuda(), torch.rand(2, 3, 8, 8).cuda()
    kept = take_the_rest()
    print(model(images).sum().item(), len(kept))


def after_jax():
    import jax.numpy

    jax.numpy.ones(4).block_until_ready()
    torch.empty(torch.cuda.mem_get_info()[1] // 2, dtype=torch.uint8, device="cuda")


def half_the_card():
    torch.empty(torch.cuda.mem_get_info()[1] // 2, dtype=torch.uint8, device="cuda")


def hold_most():
    kept = take(0.8)
    print(len(kept), flush=True)
    sys.stdin.read()


def hold_all():
    kept = take_the_rest()
    print(len(kept), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
