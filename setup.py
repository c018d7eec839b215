"""The package. The `pipelines` folder installs as `hilbert_tf.pipelines`."""

from pathlib import Path

from setuptools import find_packages, setup

BENCHMARKS = ["conllu", "gensim>=4.4", "matplotlib>=3.7"]
CLUSTER = ["dask[distributed]>=2024.1"]
DISTIL = ["huggingface_hub>=0.34", "safetensors>=0.4", "tokenizers>=0.20"]
MODEL2VEC = ["safetensors>=0.4", "tokenizers>=0.20"]
TRANSPORT = ["pot>=0.9.3"]

setup(
    name="hilbert-tf",
    version="0.1.0",
    description="Word embeddings with a covector and a vector a word, whose product estimates PMI",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    license_files=["LICENSE"],
    keywords=["word embeddings", "PMI", "word2vec", "Keras", "TensorFlow"],
    classifiers=[
        "Programming Language :: Python :: 3",
        "Topic :: Text Processing :: Linguistic",
        "Typing :: Typed",
    ],
    python_requires=">=3.11",
    packages=[*find_packages(include=["hilbert_tf", "hilbert_tf.*"]), "hilbert_tf.pipelines"],
    package_dir={"hilbert_tf": "hilbert_tf", "hilbert_tf.pipelines": "pipelines"},
    package_data={
        "hilbert_tf": ["py.typed", "__init__.pyi", "report/page/*.*", "report/page/*/*"],
        "hilbert_tf.pipelines": ["configs/*.flags"],
    },
    install_requires=[
        "absl-py>=2.0",
        "filelock>=3.21",
        "importlib_resources>=6.0",  # tensorflow-datasets needs it and does not say so
        "jieba>=0.42",
        "keras>=3.9",
        "llvmlite>=0.43",
        "loky>=3.4",
        "more-itertools>=10.0",
        "numba>=0.60",
        "numpy>=1.26",
        "proclimits>=0.2,<0.3",
        "psutil>=5.9",
        "py3langid>=0.3",
        "pyarrow>=15.0",
        "pystemmer>=2.2.0.3",
        "python-calamine>=0.12",
        "python-dateutil>=2.8.2",
        "requests>=2.30",
        "rich>=13.0",
        "scikit-learn>=1.6",
        "scipy>=1.13.1",  # 1.13.0 does not add up the repeated cells of a new matrix
        "sentencex>=1.0.32",
        "smart_open[zst]>=7.3.1",
        "spacy>=3.8.3",
        "tensorflow>=2.18",
        "tensorflow-datasets>=4.9.9",
        "urllib3>=2.0",  # which notices a download that ends early
    ],
    extras_require={
        "benchmarks": [*BENCHMARKS, *TRANSPORT, "playwright", "model2vec"],
        "cluster": CLUSTER,
        "distil": DISTIL,
        "gpu": ['tensorflow[and-cuda]>=2.18; sys_platform == "linux"'],
        "model2vec": MODEL2VEC,
        "report": TRANSPORT,  # for one measure of two models
        "transport": TRANSPORT,
        "test": [
            *BENCHMARKS,
            *CLUSTER,
            *DISTIL,
            *TRANSPORT,
            "axe-playwright-python",
            "hypothesis",
            "jax",
            "model2vec",
            "openpyxl",
            "pandas",
            "playwright",
            "pytest",
            "pytest-xdist",
            "seqeval",
            "sudachidict_core",
            "sudachipy",
            "tensorboard",
        ],
        "lint": ["build", "import-linter", "mypy", "ruff"],
    },
    entry_points={"console_scripts": ["hilbert = hilbert_tf.pipelines.main:main"]},
)
