"""ESM-2 against `transformers`, on a tiny checkpoint with random weights; nothing is downloaded."""

import numpy as np
import pytest
from made import UBIQUITIN, random_protein

from rsaframe import Chain, InputError, testing
from rsaframe.cache import Cache, transient
from rsaframe_plugins.descriptors.contacts import Contacts
from rsaframe_plugins.encoders.esm2 import Esm2
from rsaframe_plugins.esm import embedding
from rsaframe_plugins.esm.checkpoints import Checkpoint

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
TOKENS = ["<cls>", "<pad>", "<eos>", "<unk>", *"LAGVSERTIDPKQNFYMHWCXBUZO.-", "<null_1>", "<mask>"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    torch.manual_seed(0)
    config = transformers.EsmConfig(
        vocab_size=33, hidden_size=32, num_hidden_layers=2, num_attention_heads=4, intermediate_size=64,
        position_embedding_type="rotary", token_dropout=True, mask_token_id=32, pad_token_id=1,
        emb_layer_norm_before=False, initializer_range=0.3, attn_implementation="eager",
    )  # fmt: skip
    model, folder = transformers.EsmForMaskedLM(config).eval(), tmp_path_factory.mktemp("esm")
    model.esm.contact_head.regression.weight.data *= 50
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(TOKENS))
    return model.esm, str(folder)


def test_embeddings_and_contacts_match_transformers(tiny):
    reference, folder = tiny
    ours = embedding.LanguageModel(folder, "float32").analyse(["MKW", UBIQUITIN, "G"], contacts=True)[1]
    tokens = torch.tensor([[TOKENS.index(token) for token in ("<cls>", *UBIQUITIN, "<eos>")]])
    with torch.no_grad():
        expected = reference(tokens).last_hidden_state[0, 1:-1].numpy()
        contacts = reference.predict_contacts(tokens, torch.ones_like(tokens))[0].numpy()
    assert np.abs(ours["embedding"] - expected).max() < 0.005
    assert contacts.std() > 0.02
    assert np.abs(ours["probability"] - contacts[tuple(ours["pairs"].T)]).max() < 0.002


def test_long_chains_are_embedded_whole_in_pieces(tiny):
    model, sequence = embedding.LanguageModel(tiny[1], "float32"), random_protein(np.random.default_rng(0), 1500)
    whole, first, last = model.analyse([sequence, sequence[:900], sequence[-900:]])
    assert np.allclose(whole["embedding"][:600], first["embedding"][:600], atol=0.005)
    assert np.allclose(whole["embedding"][-600:], last["embedding"][-600:], atol=0.005)


def test_embeddings_are_cached_but_prediction_leaves_none_on_disk(tiny, monkeypatch):
    model = embedding.LanguageModel(tiny[1])
    model.analyse(["MKVLA"], contacts=True)
    stored = set(Cache("esm2").folder.rglob("*.npz"))
    with transient():
        model.analyse(["WWKDE"], contacts=True)
        monkeypatch.setattr(embedding, "_network", None)
        assert [len(entry["embedding"]) for entry in model.analyse(["WWKDE", "MKVLA"])] == [5, 5]
    assert set(Cache("esm2").folder.rglob("*.npz")) == stored


def test_the_plugins_keep_their_contracts(tiny):
    testing.check("encoder", Esm2(tiny[1], components=8))
    testing.check("encoder", Esm2(tiny[1], components=8, reduction="learned", width=8, depth=1, epochs=1))
    testing.check("descriptor", Contacts(tiny[1]))


def test_a_stored_network_without_blocks_is_its_two_layers(tiny):
    rng = np.random.default_rng(0)
    first, second, projection = (rng.normal(size=shape).astype(np.float32) for shape in ((33, 9), (10, 5), (6, 2)))
    encoder = Esm2(tiny[1], reduction="learned", first=first, second=second, projection=projection)
    x = encoder.analyse([UBIQUITIN])[0]["embedding"]
    for layer in (first, second):
        x = np.maximum(x @ layer[:-1] + layer[-1], 0)
    assert np.allclose(encoder.encode([Chain("u", UBIQUITIN)])[0], x @ projection[:-1] + projection[-1], atol=1e-3)


def test_no_network_gives_a_clear_message(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(InputError, match=r"Cannot download facebook/esm2_t6_8M_UR50D.*model=sequence"):
        _ = Checkpoint("8M").folder
