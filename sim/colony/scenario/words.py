"""The official engine's words for the colony's kinds, parts and intents."""

from ..engine.names import Intent, Kind, Part

USER = "me"
"""The one player's id, in the documents that Headway writes."""
ROOM = "room"
"""The actor that places construction sites."""
PLACE_SITE = "createConstructionSite"
API_SPAWN = "spawnCreep"
"""The player API's name for `createCreep`. The official processor passes over an intent of this name."""

TYPE_OF = {kind: kind.name.lower() for kind in Kind} | {Kind.PILE: "energy", Kind.SITE: "constructionSite"}
KIND_OF = {word: kind for kind, word in TYPE_OF.items()}
STRUCTURE_OF = {word: kind for word, kind in KIND_OF.items() if Kind.SPAWN <= kind <= Kind.RAMPART}

PART_WORDS = [part.name.lower() for part in Part]
PART_OF = {word: Part(index) for index, word in enumerate(PART_WORDS)}

WORD_OF = {intent: intent.name.lower() for intent in Intent} | {
    Intent.CLAIM: "claimController",
    Intent.UPGRADE: "upgradeController",
    Intent.RESERVE: "reserveController",
    Intent.SPAWN: "createCreep",
}
INTENT_OF = {word: intent for intent, word in WORD_OF.items()}

TIMER_OF = {
    Kind.CREEP: "ageTime",
    Kind.SOURCE: "nextRegenerationTime",
    Kind.CONTAINER: "nextDecayTime",
    Kind.ROAD: "nextDecayTime",
    Kind.RAMPART: "nextDecayTime",
    Kind.TOMBSTONE: "decayTime",
    Kind.RUIN: "decayTime",
}
"""The field that holds a thing's `due`. A spawn's is inside `spawning`."""
