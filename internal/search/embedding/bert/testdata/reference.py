"""Writes reference.json: tokens and vectors from sentence-transformers.

Run it in this folder, with that package installed.
"""

import base64
import json

from sentence_transformers import SentenceTransformer

MODELS = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
]

TEXTS = [
    "",
    "ok",
    "How do I ship to production?",
    "Crème brûlée à São Paulo: naïve Ångström, İstanbul, Straße, ΟΔΟΣ",
    "cafe\u0301 ﬁne ＦＵＬＬ ｶﾞ ½ x² … “quoted” — 5 € ™",
    'func (s *Store) Get(id int64) error {\r\n\treturn s.m["k_1"] ^ ~0x1F }',
    "SELECT count(*) FROM user_events WHERE at >= '2026-01-02T03:04:05Z';",
    "Deployed 🚀🎉 by 👩‍💻 in 🇩🇪 ❤️ 𓀀𓀁",
    "如何把服务部署到生产环境？请看README文件。",
    "本番環境にデプロイする 배포 방법 развёртывание نشر तैनाती ติดตั้ง",
    "a [SEP] b[MASK]c <s> d</s>e <mask> [sep] ▁f",
    " zero\u200bwidth\u00a0soft\u00adhyphen\x00\x1b[0m\ufffd\u2028end\x85x ",
    "x" * 101 + " pneumonoultramicroscopicsilicovolcanoconiosis",
    "The relay's certificate expired, so mail queued up. " * 30,
]


def describe(name: str) -> list[dict[str, str]]:
    model = SentenceTransformer(name, device="cpu")
    cases = []
    for text in TEXTS:
        tokens = model.tokenize([text])["input_ids"][0].tolist()
        vector = model.encode(text, normalize_embeddings=True)
        # Little-endian integers of 16 bits, with 32767 for 1.
        packed = (vector * 32767).round().astype("<i2").tobytes()
        cases.append({
            "text": text,
            "tokens": " ".join(map(str, tokens)),
            "vector": base64.b64encode(packed).decode(),
        })
    return cases


def main() -> None:
    reference = {name: describe(name) for name in MODELS}
    with open("reference.json", "w", encoding="utf-8") as file:
        json.dump(reference, file, indent=1, ensure_ascii=False)
        file.write("\n")


if __name__ == "__main__":
    main()
