import json
import tempfile

from hypothesis import given, settings
from hypothesis import strategies as st

from generator.runtime import output

long_texts = st.builds(lambda text, times: text * times, st.text(max_size=8), st.sampled_from([1, 900, 4000, 70_000]))


def transcript(name, text):
    stream = output.Transcript(name)
    stream.add(text.encode())
    stream.close()
    return stream


def test_any_output_fits_and_keeps_its_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(long_texts, long_texts)
    def check(stderr, stdout):
        texts = {"stderr": f"first{stderr}.last", "stdout": f"first{stdout}.last"}
        result = output.fitted(*(transcript(name, text) for name, text in texts.items()))
        assert len(json.dumps(result, ensure_ascii=False).encode()) <= output.RESULT_BYTES
        for name, text in texts.items():
            assert result[name].startswith("first") and result[name].endswith("last")
            assert result[name] == text or "\x1b" in text or f"{name} had" in result["truncated"]

    check()
