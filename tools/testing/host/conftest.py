# SPDX-License-Identifier: GPL-2.0
import pytest


@pytest.fixture(autouse=True)
def run_in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
