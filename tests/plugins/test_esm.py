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


@pytest.fixture
def int8():
    from rsaframe_plugins.esm.products import suits_int8

    return "int8" if suits_int8() else pytest.skip("no int8 here")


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


def test_int8_is_close_to_float32(tiny, int8):
    exact, rough = (embedding.LanguageModel(tiny[1], p).analyse([UBIQUITIN])[0]["embedding"] for p in ("float32", int8))
    assert 0 < np.std(rough - exact, dtype=float) < 0.15 * np.std(exact, dtype=float)


@pytest.mark.parametrize("negative", [128, 32])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_int8_products_do_not_overflow_at_the_ends_of_their_range(int8, negative, dtype):
    from rsaframe_plugins.esm.products import Int8Product

    if dtype == torch.bfloat16 and not torch.cpu.get_capabilities().get("avx512_bf16"):
        pytest.skip("no bfloat16 here")
    x = torch.linspace(-9, 9, 2001)[:, None].repeat(1, 64)
    weight = torch.tensor([[2.0], [-3.0], [0.0]]).repeat(1, 64)
    found = Int8Product(weight, torch.ones(3, dtype=dtype), negative)(x)
    assert torch.allclose(found.float(), x @ weight.T + 1, rtol=0.05, atol=0.1)


def test_an_embedding_does_not_depend_on_its_company_or_the_cores(tiny, int8, monkeypatch):
    model, rng = embedding.LanguageModel(tiny[1], int8), np.random.default_rng(0)
    sequences, threads = (
        [random_protein(rng, n) for n in (1, 77, 333, 500, 601, 700, 999, 3000)],
        torch.get_num_threads(),
    )
    with transient():
        together = model.analyse(sequences)
    assert torch.get_num_threads() == threads
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for sequence, entry in zip(sequences, together, strict=True):
        with transient():
            assert np.array_equal(model.analyse([sequence])[0]["embedding"], entry["embedding"])


def test_the_environment_sets_the_precision_only_where_it_is_auto(tiny, int8, monkeypatch):
    def embedded(precision):
        return embedding.LanguageModel(tiny[1], precision).analyse([UBIQUITIN])[0]["embedding"].tolist()

    for precision in ("float32", int8):
        monkeypatch.setenv("RSAFRAME_PRECISION", precision)
        assert embedded("auto") == embedded(precision)
        assert embedded("float32") != embedded(int8)
    monkeypatch.setenv("RSAFRAME_PRECISION", "int4")
    with pytest.raises(InputError, match="RSAFRAME_PRECISION"):
        embedded("auto")


def test_int8_is_refused_where_it_cannot_run(tiny, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    assert len(embedding.LanguageModel(tiny[1]).analyse(["MKVW"])[0]["embedding"]) == 4
    with pytest.raises(InputError, match="needs an x86 processor"):
        embedding.LanguageModel(tiny[1], "int8").analyse(["MKVW"])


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
        model.analyse(["WWKDE", *(letter * 600 for letter in "ACDE")], contacts=True)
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
