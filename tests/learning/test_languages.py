import pytest

from tests.learning.made_up import fit, posts, sense_of

# Words of the car, words of the animal, and function words.
LANGUAGES = {
    "es": (
        "coche motor ruedas gasolina conducir frenos carretera vehículo conductor velocidad camión",
        "selva bosque animal caza especie salvaje naturaleza gato tigre monos árboles",
        "el la de que y en un con para los",
    ),
    "de": (
        "auto motor reifen benzin fahren bremsen autobahn fahrzeug fahrer wagen werkstatt",
        "wald tier jagd katze natur wild zoo tiger affen bäume beute",
        "der die das und mit ist ein nicht auf den",
    ),
    "ru": (
        "машина двигатель колеса бензин водитель автомобиль скорость дорога мотор авто гараж",
        "лес животное охота кошка природа зверь тигр деревья животных леса волк",
        "и в на не это что с как по но",
    ),
    "zh": (
        "汽车 发动机 轮胎 汽油 驾驶 司机 车辆 速度 公路 引擎 轿车",
        "森林 动物 野生 狩猎 老虎 自然 物种 猴子 丛林 动物园 狮子",
        "的 了 是 在 和 我 也 这 就 都",
    ),
    "ja": (
        "自動車 エンジン タイヤ ガソリン 運転 ブレーキ 道路 車両 速度 ドライブ 燃料",
        "森林 動物 野生 狩り 自然 猫 猿 ライオン ジャングル 生物 虎",
        "の は が を に と で も です から",
    ),
    "th": (
        "รถยนต์ เครื่องยนต์ ล้อ น้ำมัน ขับ เบรก ถนน ความเร็ว รถ ยาง เกียร์",
        "ป่า สัตว์ ล่า เสือ ธรรมชาติ แมว ลิง ต้นไม้ ช้าง เหยื่อ นก",
        "ที่ และ ของ ใน เป็น มี ได้ ให้ ไม่ กับ",
    ),
}


def written_in(language, count, seed=0):
    car, cat, filler = LANGUAGES[language]
    joiner = "" if language in ("zh", "ja", "th") else " "
    return [
        posts(f"{language}{at}", count, seed, words, filler, joiner, length=4)
        for at, words in enumerate([car, cat])
    ]


@pytest.mark.parametrize("language", LANGUAGES)
def test_posts_get_senses_and_function_words_are_no_keywords(language):
    cars, cats = written_in(language, 60)
    model = fit(cars + cats)
    assert len({sense_of(model, unseen) for unseen in written_in(language, 30, seed=1)}) == 2
    shown = {word for topic in model.topics for word in topic.keywords}
    assert not {*shown, *model.graph.keywords} & set(LANGUAGES[language][2].split())


@pytest.mark.parametrize("language", LANGUAGES)
def test_one_meaning_in_two_languages_is_one_sense(language):
    english = posts("car", 100), posts("cat", 100)
    other = written_in(language, 60)
    model = fit([post for each in (*english, *other) for post in each])
    car, cat = (sense_of(model, each) for each in english)
    assert car != cat
    assert [sense_of(model, each) for each in other] == [car, cat]


def test_a_language_without_word_vectors_gets_senses_from_its_own_words():
    one, other = (
        posts(
            stem, 80, words=" ".join(f"{stem}{end}" for end in "აბგდევზთიკლმნოპ"), filler="და არ ეს"
        )
        for stem in ("ქწჭ", "ჯჰყ")
    )
    model = fit(one + other)
    assert sense_of(model, one) != sense_of(model, other)
