"""loader.py hang|crash|crash-alone [START_METHOD]"""

import ctypes
import sys
import threading

import torch
from torch.utils.data import DataLoader, Dataset

lock = threading.Lock()


def decode():
    ctypes.string_at(0)


class Pictures(Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        if sys.argv[1] == "crash":
            ctypes.string_at(0)
        with lock:
            return torch.ones(2)


if __name__ == "__main__":
    if sys.argv[1] == "crash-alone":
        decode()
    with lock:  # so that forked workers find it held
        batches = iter(DataLoader(Pictures(), num_workers=2, multiprocessing_context=sys.argv[2]))
    print("started", flush=True)
    list(batches)
