"""Each student's version. Write version.price in the notebook or a check, and they get theirs."""


def draw(chance):
    return {
        "item": chance.choice(["pears", "pencils", "stamps", "candles"]),
        "price": chance.randint(11, 99),
        "bulk": chance.randint(4, 12),
    }
