"""Where VADER's lexicon misleads about a stance. Valences are on its scale, from -4 to 4.

These lists are model-labelled.
"""

import re

# VADER reads an emoji by its name, so it takes 🔥 for a fire and finds nothing in 😡.
# Those that cut both ways, such as 😭, 💀 and 😱, are left out.
EMOJI = {
    emoji: valence
    for valence, group in (
        (2.8, "❤♥😍🥰😻💕💖💗💓💞💙💚💛💜🧡🤍🤩😘🫶"),
        (2.0, "👍👏🙌🎉🥳🎊💯👌😀😃😄😁😊☺🤗😎🏆⭐🌟💪🔥✨"),
        (1.0, "🙂😉😂🤣😆🙏🤓😺🚀"),
        (-1.2, "😕🙁☹😟😔😢😥😐😑🤦😩😫😣😖"),
        (-2.0, "😞😒🙄😤💔👎🤢💩"),
        (-3.0, "😡😠🤬🖕🤮👿"),
    )
    for emoji in group
}

# Words of asking, hoping and filling, and words that mostly mean something else.
NO_STANCE = frozenset(
    """please pls plz hope hoping hopefully wish wishes want wanted yes yeah sure lol lmao haha ha
    pretty ready share shares shared sharing join joined create created creates creating
    credit credits values number numbers play playing hand matter matters chance
    free interest party attachment allow extend reach solutions ensure certain
    miss challenge challenges demand leave pay cut cuts drop lower low hard force hide hidden
    block blocks limit limited shoot shock crazy insane mad madness wicked sneak sneaking
    fire sentence sentenced argue argues argument arguments serious seriously stop no""".split()
)

# Asking for help is no praise, but getting "no help" is a complaint.
ONLY_WHEN_DENIED = frozenset("help helping support care solution value well ok okay".split())

# Grim subjects are talked about far more often than they are held against anyone.
SUBJECTS = frozenset(
    """war wars murder murders death deaths die died dies dead kill killed killing attack attacks
    crime crimes criminal violence victim victims weapon weapons terror terrorism terrorist
    disease diseases cancer illness ill sick suicide depression anxiety injury injured bleeding
    poverty crisis disaster disasters emergency accident danger threat threats risk risks
    fraud abuse racism discrimination bias biased conflict conflicts uncertainty uncertain
    loss error errors missing bug bugs warning warnings avoid fear fears scared fearful
    battle fight fighting pressure pressures strict restricted suspicion tired""".split()
)
SUBJECT_WEIGHT = 0.4

# What follows these in a clause is wished for or supposed, not found.
UNREAL = frozenset(
    "would could should if hope hoping hopefully wish unless need needs want i'd we'd".split()
)

# A wish to have been there is no complaint, however sad it sounds.
WISTFUL = re.compile(
    r"\b(?:fomo|jealous|envious"
    r"|(?:to|i|i'll|will|gonna) miss\b|(?:i'm|am|be|about|for|of|from|was) missing\b|missing out"
    r"|(?:i|we) missed (?:it|you|your|this|the)\b"
    r"|wish(?:ing)? (?:i|we) (?:were|was|could|had been)"
    r"|(?:can't|cannot|couldn't|won't|not|unable to) (?:be able to |to )?"
    r"(?:attend|make it|be there)"
    r"|sad (?:to|that) |last day|(?:is|it's) over)"
)
REGRETS = frozenset(
    """sad sadly sadness sorry upset gutted bummed bummer shame unfortunately alas jealous envious
    missed missing bad crap damn cry crying :( :-( 😢 😥 😔 😞 💔 ☹ 🙁 😩 😫""".split()
)

# Phrases that mean something other than their words.
IDIOMS = {
    phrase: meaning
    for meaning, phrases in (
        (
            "great",
            "can't wait|cannot wait|cant wait|blown away|mind blowing|blew my mind|killed it"
            "|killing it|nailed it|crushed it|can't recommend enough|couldn't be happier"
            "|couldn't agree more|can't thank you enough|tour de force|can't go wrong",
        ),
        ("good", "looking forward|look forward|don't miss|not to be missed|well done|must see"),
        ("bad", "never again|thanks for nothing|no thanks|rip off|let down|fed up|not working"),
        ("", "no problem|no worries|no doubt|not only|good luck|best regards|good morning"),
    )
    for phrase in phrases.split("|")
}
