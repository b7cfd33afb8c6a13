"""Posts of a gardening forum, with rules of which the built-in model knows nothing."""

from random import Random

_WORDS = {
    "plant": "roses tulips beans leeks ferns onions lilies pears melons daisies carrots plums",
    "place": "shed fence pond gate wall path porch hedge window greenhouse",
    "time": "today yesterday tonight lately again already finally early",
    "state": "thriving blooming sprouting drooping spreading ripening recovering",
    "name": "captain doctor queen butler pilot baker sheriff twin",
    "thing": "pots spades gloves hoses seeds rakes buckets ladders",
}
_FORMS = {
    None: (
        "My {plant} by the {place} are {state} {time}, next to the {plant2}.",
        "Has anyone moved {plant} from the {place} to the {place2}? Mine were {state} {time}.",
        "I watered the {plant} {time}, and the {plant2} near the {place} are {state}.",
    ),
    "No selling": (
        "Buy cheap {thing} and {plant} {time}, only {number} dollars, order with a discount!",
        "For sale {time}: {number} {thing}, discount price, order {plant} too and pay by card.",
    ),
    "No spoilers": (
        "In episode {number} of the series the {name} dies, and the finale reveals the {name2}.",
        "The movie ends {time} when the {name} betrays the {name2} in scene {number} of the finale.",
    ),
    "No doxxing": ("The {name} lives at {number} Mill Street, flat {number2}, behind the {place}.",),
}


def forum_posts(harmless, by_rule, seed=0):
    """Return different posts in a random order, each with the rule that it breaks, or None."""
    random, posts = Random(seed), {}
    for rule, count in {None: harmless, **by_rule}.items():
        wanted = len(posts) + count
        while len(posts) < wanted:
            words = {
                name + n: random.choice(each.split()) for name, each in _WORDS.items() for n in ("", "2")
            }
            numbers = {"number": random.randrange(2, 99), "number2": random.randrange(2, 99)}
            posts[random.choice(_FORMS[rule]).format(**words, **numbers)] = rule
    return dict(random.sample(list(posts.items()), len(posts)))
