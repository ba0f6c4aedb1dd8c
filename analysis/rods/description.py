"""A rod or a cable, as its owner describes it."""

import math
from dataclasses import dataclass

# Young's modulus in Pa and density in kg/m³.
MATERIALS = {
    "steel": (210e9, 7850.0),
    "stainless steel": (195e9, 7950.0),
    "wrought iron": (193e9, 7700.0),
    "aluminium": (69e9, 2700.0),
}
_SPELLINGS = {"aluminum": "aluminium", "iron": "wrought iron", "stainless": "stainless steel"}


@dataclass(frozen=True)
class Member:
    """`rigidity_nm2` is EI, in the plane of the height. It is None for a cable, whose strands slide on each other."""

    length_m: float
    mass_kg_m: float
    rigidity_nm2: float | None
    area_m2: float | None


def describe(
    *,
    length_m: float,
    width_m: float | None = None,
    height_m: float | None = None,
    diameter_m: float | None = None,
    mass_kg_m: float | None = None,
    material: str | None = None,
    modulus_pa: float | None = None,
    density_kg_m3: float | None = None,
) -> Member:
    """A rectangular rod, a round one, or a cable. Values that are given stand in for the material's."""
    given = length_m, width_m, height_m, diameter_m, mass_kg_m, modulus_pa, density_kg_m3
    if not all(0 < each < math.inf for each in given if each is not None):
        raise ValueError("Dimensions, mass, modulus and density must all be above 0.")
    if width_m and height_m and not diameter_m and not mass_kg_m:
        area, inertia = width_m * height_m, width_m * height_m**3 / 12
    elif diameter_m and not (width_m or height_m or mass_kg_m):
        area, inertia = math.pi * diameter_m**2 / 4, math.pi * diameter_m**4 / 64
    elif mass_kg_m and not (width_m or height_m or diameter_m):
        return Member(length_m, mass_kg_m, None, None)
    else:
        raise ValueError("Give one section: a width and a height, or a diameter, or a cable's mass a metre.")
    usual = _material(material) if material else (None, None)
    if not (modulus := modulus_pa or usual[0]) or not (density := density_kg_m3 or usual[1]):
        raise ValueError(f"Give the modulus and the density, or a material: {', '.join(MATERIALS)}.")
    return Member(length_m, density * area, modulus * inertia, area)


def _material(name: str) -> tuple[float, float]:
    plain = " ".join(name.casefold().replace("-", " ").replace("_", " ").split())
    if (plain := _SPELLINGS.get(plain, plain)) not in MATERIALS:
        raise ValueError(f"{name!r} is none of {', '.join(MATERIALS)}. Give its modulus and density.")
    return MATERIALS[plain]
