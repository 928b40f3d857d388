"""What `help()` says of every public name is complete, and its examples run."""

import doctest
import inspect
import sys

import pytest

import aam
import annotate

PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in (aam, annotate)
    for name in package.__all__
    if not inspect.ismodule(getattr(package, name))
}


def examples_of(name):
    found = doctest.DocTestFinder().find(PUBLIC[name], name, sys.modules[PUBLIC[name].__module__])
    return [test for test in found if test.examples]


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_names_every_parameter(name):
    text = inspect.getdoc(PUBLIC[name]) or ""
    assert "\n---" in text
    if inspect.isfunction(PUBLIC[name]):
        assert [p for p in inspect.signature(PUBLIC[name]).parameters if p not in text] == []


@pytest.mark.parametrize("name", list(filter(examples_of, PUBLIC)))
def test_the_examples_run(name, wings, monkeypatch):
    monkeypatch.chdir(wings.parent)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert sum(runner.run(test).failed for test in examples_of(name)) == 0
