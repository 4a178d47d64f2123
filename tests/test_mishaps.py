"""A full disk, damaged caches and no network: a clear message or a repair, and nothing lost."""

import errno
import json
from contextlib import suppress

import numpy as np
import pytest

import rsaframe
from rsaframe import InputError, contracts, testing
from rsaframe.cache import Cache
from rsaframe.io.files import atomic
from rsaframe.io.resumable import resumable
from rsaframe.search.programs import prepared
from rsaframe_plugins.esm.checkpoints import Checkpoint


def fill_the_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_names_the_users_file_and_no_plugin(tmp_path):
    for writer in (atomic(tmp_path / "out"), resumable(tmp_path / "out", "job")):
        with pytest.raises(OSError) as caught, contracts.blaming(object()), writer:
            fill_the_disk()
        assert caught.value.filename == str(tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_prepared_database_is_built_again_if_damaged_and_leaves_nothing_if_it_fails():
    built = []

    def build(folder):
        built.append(folder)
        (folder / "db").write_text("whole")

    folder = prepared("mishap", build)
    assert prepared("mishap", build) == folder and len(built) == 1
    for damage in (lambda: (folder / "db").write_text("cut"), (folder / "db").unlink):
        damage()
        assert (prepared("mishap", build) / "db").read_text() == "whole"
    with pytest.raises(InputError, match=r"No space left.*RSAFRAME_CACHE"):
        prepared("too-large", lambda folder: fill_the_disk(build(folder)))
    assert not built[-1].exists()


def test_no_damaged_byte_in_a_models_directory_gives_a_traceback_or_other_figures(tmp_path):
    path = tmp_path / "m"
    rsaframe.train(testing.toy_chains(5, 20), task="rsa2", encoder="blosum", window=3).save(path)
    whole, expected = path.read_bytes(), rsaframe.load(path).predict("MKVLAW")
    for k in range(whole.index(b"PK\x01\x02"), len(whole)):
        path.write_bytes(whole[:k] + bytes([whole[k] ^ 1]) + whole[k + 1 :])
        with suppress(InputError):
            assert rsaframe.load(path).predict("MKVLAW") == expected, k


def test_a_cache_entry_with_any_byte_damaged_is_whole_or_missing():
    cache, entry = Cache("bytes"), {"one": np.arange(3), "two": np.ones(2)}
    cache.put("key", entry)
    (path,) = cache.folder.rglob("*.npz")
    whole = path.read_bytes()
    for k in range(len(whole)):
        path.write_bytes(whole[:k] + bytes([whole[k] ^ 0x41]) + whole[k + 1 :])
        if found := cache.get("key"):
            np.testing.assert_equal(found, entry)


def write_checkpoint(folder):
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps({}))
    (folder / "vocab.txt").write_text("A\nX\n")
    pytest.importorskip("safetensors.numpy").save_file({"weight": np.zeros(100)}, folder / "model.safetensors")


def cut_short(folder):
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:-8])


def test_a_checkpoint_folder_opens_as_typed_and_is_refused_if_cut_short(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_checkpoint(tmp_path / "~draft")
    Checkpoint("~draft").check()
    cut_short(tmp_path / "~draft")
    with pytest.raises(InputError, match="~draft: the checkpoint is damaged"):
        Checkpoint("~draft").check()


def test_the_network_is_used_only_to_replace_damaged_weights(tmp_path, monkeypatch):
    def download(_, file, *, force_download, **__):
        if force_download:
            write_checkpoint(tmp_path)
        return tmp_path / file

    def offline(_):
        raise ConnectionError

    hub = pytest.importorskip("huggingface_hub")
    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "get_hf_file_metadata", offline)
    write_checkpoint(tmp_path)
    whole = (Checkpoint("8M").folder / "model.safetensors").read_bytes()
    cut_short(tmp_path)
    with pytest.raises(InputError, match="Cannot download"):
        _ = Checkpoint("8M").folder
    monkeypatch.setattr(hub, "get_hf_file_metadata", lambda _: type("Metadata", (), {"size": len(whole)}))
    assert (Checkpoint("8M").folder / "model.safetensors").read_bytes() == whole
