#!/usr/bin/env python3
"""Write a GGUF file with a real model's shapes and types, and random weights.

Speed depends on shapes and types, not on values, so such a file stands in for the real one.
"""

import argparse
import dataclasses
from pathlib import Path

import gguf
import numpy as np

from random_models.architectures import list_contents
from random_models.blocks import byte_size, random_bytes
from random_models.contents import Setting
from random_models.mixes import MIXES, Mix, choose_type
from random_models.sizes import MODELS, Model


def add_setting(writer: gguf.GGUFWriter, key: str, value: Setting) -> None:
    kind = gguf.GGUFValueType.UINT32 if type(value) is int else gguf.GGUFValueType.get_type(value)
    writer.add_key_value(f"{writer.arch}.{key}", value, kind)


def add_vocabulary(writer: gguf.GGUFWriter, size: int) -> None:
    """SentencePiece's three special tokens and its bytes, then numbered words."""
    kinds = gguf.TokenType
    tokens = [("<unk>", kinds.UNKNOWN), ("<s>", kinds.CONTROL), ("</s>", kinds.CONTROL)]
    tokens += [(f"<0x{byte:02X}>", kinds.BYTE) for byte in range(256)]
    tokens += [(f"▁{number}", kinds.NORMAL) for number in range(len(tokens), size)]
    writer.add_tokenizer_model("llama")
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([int(kind) for _, kind in tokens])
    writer.add_token_scores([0.0] * size)
    writer.add_unk_token_id(0)
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)


def write_model(path: Path, name: str, model: Model, mix: Mix) -> None:
    random = np.random.default_rng(0)
    contents = list_contents(model, random)
    writer = gguf.GGUFWriter(path, model.architecture)
    writer.add_name(f"{name} with random weights")
    writer.add_file_type(mix.file_type)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    for key, value in contents.settings.items():
        add_setting(writer, key, value)
    add_vocabulary(writer, model.vocabulary)
    float32 = np.dtype(np.float32)
    for key, values in contents.floats.items():
        writer.add_tensor_info(key, values.shape, float32, values.nbytes)
    types = {key: choose_type(mix, model, key, matrix) for key, matrix in contents.matrices.items()}
    for key, matrix in contents.matrices.items():
        size = byte_size(matrix.shape, types[key])
        writer.add_tensor_info(key, matrix.shape, float32, size, types[key])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for values in contents.floats.values():
        writer.write_tensor_data(values)
    for key, matrix in contents.matrices.items():
        writer.write_tensor_data(random_bytes(matrix.shape, types[key], matrix.deviation, random))
    writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=MODELS, help="the model whose shapes the file gets")
    parser.add_argument("--type", type=str.lower, choices=MIXES, default="q4_k_m")
    parser.add_argument("--layers", type=int, help="instead of the real number")
    parser.add_argument("-o", "--output", type=Path, help="default: SHAPE-TYPE.gguf")
    arguments = parser.parse_args()
    model = MODELS[arguments.shape]
    if arguments.layers is not None:
        if arguments.layers < 1:
            parser.error("--layers must be at least 1")
        model = dataclasses.replace(model, layers=arguments.layers)
    output = arguments.output or Path(f"{arguments.shape}-{arguments.type}.gguf")
    partial = Path(f"{output}.partial")
    try:
        write_model(partial, arguments.shape, model, MIXES[arguments.type])
        partial.replace(output)
    except OSError as error:
        raise SystemExit(f"cannot write {output}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)
    print(output)


if __name__ == "__main__":
    main()
