"""Times memvouch's models beside sentence-transformers, on the same texts and cores.

Pull both models, pip install sentence-transformers, and run this on a quiet machine.
"""

import json
import pathlib
import random
import statistics
import subprocess
import tempfile
import time

import sentence_transformers as st
import torch

ROUNDS = 3
QUERY = "Which seat does Alice prefer on long flights?"
SENTENCE = "alice moved the meeting to friday because her flight from lisbon was late and she prefers an aisle seat"
WORDS = SENTENCE.split()
rng = random.Random(1)


def texts(count, shortest, longest):
    return [" ".join(rng.choices(WORDS, k=rng.randint(shortest, longest))) for _ in range(count)]


WORKLOADS = {
    "Embed a short query": {"query": QUERY, "repeats": 100},
    "Embed 128 texts of 10 to 60 words": {"texts": texts(128, 10, 60), "repeats": 3},
    "Embed 32 texts of 120 words": {"texts": texts(32, 120, 120), "repeats": 3},
    "Rerank 50 texts of 10 to 60 words": {"query": QUERY, "texts": texts(50, 10, 60), "repeats": 3},
}

embedder = st.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
reranker = st.CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2", device="cpu")


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def theirs(repeats, query=None, texts=None):
    if query and texts:
        return [seconds(lambda: reranker.predict([(query, text) for text in texts])) for _ in range(repeats)]
    return [seconds(lambda: embedder.encode(query or texts)) for _ in range(repeats)]


with tempfile.TemporaryDirectory() as folder:
    program = pathlib.Path(folder, "embed")
    subprocess.run(["go", "build", "-o", program, "."], cwd=pathlib.Path(__file__).parent, check=True)

    def ours(**work):
        return json.loads(subprocess.check_output([program], input=json.dumps(work), text=True))

    versions = f"sentence-transformers {st.__version__}, torch {torch.__version__}"
    print(f"{versions}, {torch.get_num_threads()} threads; medians\n")
    print("| Work | memvouch | sentence-transformers | Ratio |\n| --- | --- | --- | --- |")
    for name, work in WORKLOADS.items():
        our_times, their_times = [], []
        for _ in range(ROUNDS):  # The first call of each round warms up.
            our_times += ours(**work)[1:]
            their_times += theirs(**work)[1:]
        a, b = statistics.median(our_times), statistics.median(their_times)
        print(f"| {name} | {a * 1000:.1f} ms | {b * 1000:.1f} ms | {a / b:.2f} |", flush=True)
    cold = statistics.median(seconds(lambda: ours(query=QUERY, repeats=1)) for _ in range(11))
    print(f"| Start a process and embed a short query | {cold * 1000:.1f} ms | | |")
