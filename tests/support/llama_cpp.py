"""A real llama.cpp server on loopback, with a SmolLM model from the hub."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx
import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

from support import ROOT
from support.processes import free_port

_BUILT = ROOT / ".tools/llama/bin/llama-server"
PROGRAM = str(_BUILT) if _BUILT.exists() else shutil.which("llama-server")
needed = pytest.mark.skipif(not PROGRAM, reason="no llama-server: install micromamba, `make llama`")


def write_gguf(name, path):
    import gguf

    network = AutoModelForCausalLM.from_pretrained(name, dtype="auto")
    config, tokenizer = network.config, AutoTokenizer.from_pretrained(name)
    out = gguf.GGUFWriter(path, config.model_type)
    out.add_block_count(config.num_hidden_layers)
    out.add_context_length(config.max_position_embeddings)
    out.add_embedding_length(config.hidden_size)
    out.add_feed_forward_length(config.intermediate_size)
    out.add_head_count(config.num_attention_heads)
    out.add_head_count_kv(config.num_key_value_heads)
    out.add_layer_norm_rms_eps(config.rms_norm_eps)
    out.add_rope_freq_base(config.rope_parameters["rope_theta"])
    tokens = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    kinds, added = gguf.TokenType, tokenizer.added_tokens_decoder
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm" if config.model_type == "llama" else "smaug-bpe")
    out.add_token_list(tokens)
    out.add_token_types([kinds.CONTROL if n in added else kinds.NORMAL for n in range(len(tokens))])
    out.add_token_merges([" ".join(pair) for pair in merges])
    out.add_bos_token_id(config.bos_token_id)
    out.add_eos_token_id(tokenizer.eos_token_id)
    out.add_add_bos_token(False)
    out.add_chat_template(tokenizer.chat_template)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    heads = {"q_proj": config.num_attention_heads, "k_proj": config.num_key_value_heads}
    for key, weights in network.named_parameters():
        weights = weights.detach()
        if count := heads.get(key.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs, where transformers rotates two halves.
            halves = weights.reshape(count, 2, -1, weights.shape[-1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        stored = weights.half() if weights.ndim > 1 else weights.float()
        out.add_tensor(names.get_name(key, try_suffixes=[".weight"]), stored.numpy())
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


@contextmanager
def serving(model_file):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [PROGRAM, "-m", model_file, "--host", "127.0.0.1", "--port", str(port), "-c", "8192"]
    log = model_file.with_suffix(".log")
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            while True:
                assert server.poll() is None, log.read_text()[-2000:]
                with suppress(httpx.TransportError):
                    if httpx.get(f"{url}/health", trust_env=False).is_success:
                        break
                time.sleep(0.2)
            yield url
        finally:
            server.kill()
