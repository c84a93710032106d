# All targets need Go and Python 3, and install nothing outside this folder but their tools' caches.

.PHONY: example quick test

example:
	CGO_ENABLED=0 go build -trimpath -o python/shellhelper/_bin/shellhelper ./cmd/shellhelper
	PYTHONPATH=python python3 examples/retry.py

quick: .tools/bin/nox
	.tools/bin/nox -s quick

test: .tools/bin/nox
	.tools/bin/nox

.tools/bin/nox:
	python3 -m venv .tools
	.tools/bin/pip install --quiet 'nox[uv]==2026.10.20'
