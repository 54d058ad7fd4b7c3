"""Checks the gpt2 program against transformers: compare.py PROGRAM [MODEL_FOLDER]."""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import GPT2Config, GPT2LMHeadModel

TEXT = "It's 2 o'clock,  and the café's kernels\n\nran 1024 times (or more) before the"
STEPS = 12


def write_random_model(folder: Path) -> None:
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator([TEXT, Path(__file__).read_text()], vocab_size=401, show_progress=False)
    tokenizer.save_model(str(folder))
    torch.manual_seed(0)
    config = GPT2Config(
        vocab_size=401, n_positions=96, n_embd=192, n_layer=3, n_head=3, bos_token_id=0, eos_token_id=0
    )
    model = GPT2LMHeadModel(config)
    with torch.no_grad():
        # As initialised, the biases are all 0 and attention is nearly even.
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)


def compare(program: str, folder: Path, logits_file: Path) -> None:
    command = [program, "-t", "0", "-n", str(STEPS), "-l", str(logits_file), str(folder), TEXT]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.decode(errors="replace")
    actual = torch.frombuffer(bytearray(logits_file.read_bytes()), dtype=torch.float32).reshape(STEPS, -1)

    tokenizer = ByteLevelBPETokenizer(str(folder / "vocab.json"), str(folder / "merges.txt"))
    tokens = tokenizer.encode(TEXT).ids + actual.argmax(-1).tolist()
    with torch.no_grad():
        expected = GPT2LMHeadModel.from_pretrained(folder)(torch.tensor([tokens[:-1]])).logits[0, -STEPS:]
    error = float(((actual - expected).abs().amax(-1) / (expected.amax(-1) - expected.amin(-1))).max())
    print(f"the logits differ by {error:.2g} of their range")
    if not error < 1e-3:
        sys.exit("that is more than 0.001")
    if printed != tokenizer.decode(tokens) + "\n":
        sys.exit(f"it printed {printed!r} for {tokenizer.decode(tokens)!r}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[2] if len(sys.argv) > 2 else scratch)
        if len(sys.argv) == 2:
            write_random_model(folder)
        compare(sys.argv[1], folder, Path(scratch) / "logits")


if __name__ == "__main__":
    main()
