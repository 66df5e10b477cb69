"""The JARs of Delta Lake that each version of Spark gets, with their checksums."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Jar:
    artifact: str
    version: str
    sha256: str
    group: str = "io.delta"

    @property
    def name(self) -> str:
        return f"{self.artifact}-{self.version}.jar"

    @property
    def coordinate(self) -> str:
        return f"{self.group}:{self.artifact}:{self.version}"

    def url(self, repository: str) -> str:
        folders = [*self.group.split("."), self.artifact, self.version]
        return "/".join([repository.rstrip("/"), *folders, self.name])


CONNECTORS = {
    "4.0": Jar(
        "delta-spark_4.0_2.13",
        "4.4.1",
        "d0766b4b0ace348dca7a5851418767e1eea170c7303c4771cda2934f49627ce8",
    ),
    "4.1": Jar(
        "delta-spark_4.1_2.13",
        "4.4.1",
        "ef0e152d6f43a22a4fed7b65a1b7508cee1e20a70f7d301fb53c6a9225e1b979",
    ),
    "4.2": Jar(
        "delta-spark_4.2_2.13",
        "4.4.1",
        "2b1d2cd411bf0bbced64b96fe621f8ffce7bb6e394c8064ab783fc6edce449be",
    ),
    "4.3": Jar(
        "delta-spark_4.3_2.13",
        "4.5.0",
        "2b764b00df8992ed9443aa7bd2a22c8de3ac09678ffa5b64875fa5f7fbbe8f14",
    ),
}
"""By Spark's minor version. Delta 4.4 lacks Spark 4.3, and Delta 4.5 lacks Spark 4.0."""

LIBRARIES = {
    "4.4.1": [
        Jar(
            "delta-storage",
            "4.4.1",
            "f585818d646cb3625b305270ec24f3e6f0b6ea63ed9bac1ae8f340f8faaeae8f",
        ),
        Jar(
            "delta-kernel-api",
            "4.4.1",
            "19c93b5e6740bb3001d3deca0b8c3fa5470197c520ffa36ffa58df98e91ae459",
        ),
        Jar(
            "delta-kernel-defaults",
            "4.4.1",
            "329995bbc9b2e5d74a9a7c9e968574c1e438bbb183aaf1b2c629a87ce8558fe2",
        ),
        Jar(
            "delta-kernel-unitycatalog",
            "4.4.1",
            "4d92b9248f8a5f9b3043fea2bb7666f0db26f5491e279c30868280be35450368",
        ),
        Jar(
            "unitycatalog-client",
            "0.6.0",
            "48257499a86b801a3e2372cec55ac226ca1c1c7eabe5c118e7302f29a1fdbc19",
            "io.unitycatalog",
        ),
        Jar(
            "unitycatalog-hadoop",
            "0.6.0",
            "c47b63c961c87102b9e1d63809a0915ba4c86b7652f57c8d39ca3a05b441a150",
            "io.unitycatalog",
        ),
    ],
    "4.5.0": [
        Jar(
            "delta-storage",
            "4.5.0",
            "995fb0ddb2b4bcbde287abe5094d75fb460df5b3e343e2a7bb2accd6b838a25e",
        ),
        Jar(
            "delta-kernel-api",
            "4.5.0",
            "d691474c217718b14bcfcbd9c9dea93fea5f42dff8b660db9a523dcff5c9488f",
        ),
        Jar(
            "delta-kernel-defaults",
            "4.5.0",
            "bce0b1bd18f23084608814d0ad899abc1d8665a31e878796d12339a486c05514",
        ),
        Jar(
            "delta-kernel-unitycatalog",
            "4.5.0",
            "0ac854e2f09da48419b2852c56cd850fa70d8776fd45693b8174a95eb79f8044",
        ),
        Jar(
            "unitycatalog-client",
            "0.8.0",
            "c1a4f5b4446807c11be78f2da6ac73d6592d834d25a07f73643922b9dd027724",
            "io.unitycatalog",
        ),
        Jar(
            "unitycatalog-hadoop",
            "0.8.0",
            "a4d1a4198f81023fd9947e7ed021c75ba6a1145d6829ab03cc1b92eba56ded9d",
            "io.unitycatalog",
        ),
    ],
}
"""By the connector's version. Its other dependencies are versions of what Spark already has."""
