"""Downloads Granite 4.0 350M and writes it as a GGUF file with Q8_0 weights.

Usage: python scripts/real_model/convert.py OUTPUT

conda-forge's llama.cpp comes without its converter, which would also need PyTorch.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (importing it teaches NumPy the weights' type, bfloat16)
import numpy as np
from gguf import GGMLQuantizationType, GGUFWriter, LlamaFileType, TokenType, quantize
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

MODEL = "ibm-granite/granite-4.0-350m"
REVISION = "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2"
FILES = ["config.json", "tokenizer.json", "chat_template.jinja", "model.safetensors"]

Config = dict[str, Any]
Tensor = NDArray[Any]


def add_hyperparameters(writer: GGUFWriter, config: Config) -> None:
    writer.add_file_type(LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def add_tokenizer(writer: GGUFWriter, config: Config, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary = {
        index: (token, TokenType.NORMAL)
        for token, index in tokenizer["model"]["vocab"].items()
    }
    for token in tokenizer["added_tokens"]:
        kind = TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED
        vocabulary[token["id"]] = (token["content"], kind)
    tokens, kinds = zip(*(vocabulary[index] for index in range(config["vocab_size"])))

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_pad_token_id(config["pad_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template((source / "chat_template.jinja").read_text("utf-8"))


def interleave_halves(weight: Tensor, heads: int) -> Tensor:
    """Reorders each head's rows, since llama.cpp rotates neighbours and not halves."""
    halves = weight.reshape(heads, 2, -1, weight.shape[1])
    return halves.swapaxes(1, 2).reshape(weight.shape)


def tensors(config: Config, source: Path) -> Iterator[tuple[str, Tensor]]:
    """Yields the weights by llama.cpp's names. The embedding is also the output layer."""
    weights = load_file(source / "model.safetensors")
    yield "token_embd", weights["model.embed_tokens.weight"]
    yield "output_norm", weights["model.norm.weight"]
    for index in range(config["num_hidden_layers"]):
        prefix = f"model.layers.{index}."
        layer = {
            name.removeprefix(prefix).removesuffix(".weight"): weight
            for name, weight in weights.items()
            if name.startswith(prefix)
        }
        query, key = layer["self_attn.q_proj"], layer["self_attn.k_proj"]
        gate, up = np.split(layer["shared_mlp.input_linear"], 2)
        block = {
            "attn_norm": layer["input_layernorm"],
            "attn_q": interleave_halves(query, config["num_attention_heads"]),
            "attn_k": interleave_halves(key, config["num_key_value_heads"]),
            "attn_v": layer["self_attn.v_proj"],
            "attn_output": layer["self_attn.o_proj"],
            "ffn_norm": layer["post_attention_layernorm"],
            "ffn_gate": gate,
            "ffn_up": up,
            "ffn_down": layer["shared_mlp.output_linear"],
        }
        for name, weight in block.items():
            yield f"blk.{index}.{name}", weight


def convert(source: Path, output: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = GGUFWriter(output, "granite")
    add_hyperparameters(writer, config)
    add_tokenizer(writer, config, source)
    for name, weight in tensors(config, source):
        is_matrix = weight.ndim == 2
        kind = GGMLQuantizationType.Q8_0 if is_matrix else GGMLQuantizationType.F32
        data = quantize(weight.astype(np.float32), kind)
        writer.add_tensor(f"{name}.weight", data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main(output: Path) -> None:
    # The file gets its name last, so that an interrupted run leaves no half of a model.
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        source = Path(scratch)
        snapshot_download(
            MODEL, revision=REVISION, allow_patterns=FILES, local_dir=source
        )
        convert(source, source / output.name)
        (source / output.name).rename(output)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
