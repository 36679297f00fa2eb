"""Tiny random networks with a SentencePiece-style tokeniser: "▁" for a space, and bytes for rare letters."""

import json

import pytest

CORPUS = [
    "The cat sat on the mat, and the dogs don't care.",
    "Few travelers have ever lost a well-known souvenir. The men had no bait.",
]
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Saves a network of a `model_type`, and returns its folder."""
    import torch
    import transformers
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    trained = Tokenizer(models.BPE())
    trained.pre_tokenizer = pre_tokenizers.Metaspace()
    reserved = ["<unk>", "<s>", "</s>", "<mask>", *(f"<0x{byte:02X}>" for byte in range(256))]
    trained.train_from_iterator(CORPUS, trainers.BpeTrainer(special_tokens=reserved, show_progress=False))
    merges = [tuple(pair) for pair in json.loads(trained.to_str())["model"]["merges"]]
    backend = Tokenizer(models.BPE(trained.get_vocab(), merges, unk_token="<unk>", byte_fallback=True))
    backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    backend.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", left=1)]
    )
    tokeniser = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, unk_token="<unk>", bos_token="<s>", eos_token="</s>", mask_token="<mask>"
    )

    def save(model_type, masked=False, **settings):
        tokens = {"vocab_size": len(tokeniser) + 3, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
        config = transformers.AutoConfig.for_model(
            model_type, initializer_range=0.3, **(SIZES | tokens | settings)
        )
        family = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
        torch.manual_seed(1)
        folder = tmp_path_factory.mktemp(model_type)
        family.from_config(config).save_pretrained(folder)
        tokeniser.save_pretrained(folder)
        return folder

    return save


@pytest.fixture(scope="session")
def llama(tiny):
    return tiny("llama")
