"""Sentences that were copied and edited, and their trigrams by the definition."""

from tests.oracles import plain_words


def edited_sentences(chance, count, vocabulary):
    def words(length):
        return [f"слово{chance.randrange(vocabulary)}" for _ in range(length)]

    sentences = []
    while len(sentences) < count:
        if not sentences or chance.random() < 0.3:
            sentence = words(chance.randint(3, 16))
        else:
            sentence = list(chance.choice(sentences))
            for _ in range(chance.choice([0, 0, 1, 1, 2])):
                start = chance.randint(0, len(sentence))
                sentence[start : start + chance.randint(0, 6)] = words(chance.randint(0, 3))
        if len(sentence) >= 3:
            sentences.append(sentence)
    return [" ".join(sentence).capitalize() + "." for sentence in sentences]


def trigrams_of(sentence):
    words = plain_words(sentence)
    return set(zip(words, words[1:], words[2:], strict=False))
