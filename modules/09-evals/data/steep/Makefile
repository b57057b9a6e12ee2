export PYTHONPATH = src

test:
	python3 -m unittest discover -s tests

clean:
	rm -rf dist
