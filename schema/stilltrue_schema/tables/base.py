from datetime import datetime
from typing import Any, ClassVar, Literal
from uuid import UUID

from sqlalchemy import DateTime, Double, ForeignKeyConstraint, MetaData, Text, Uuid, text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

CURRENT_TENANT = "NULLIF(current_setting('stilltrue.tenant', true), '')::uuid"

Json = dict[str, Any]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        Literal: Text,
        float: Double,
        datetime: DateTime(timezone=True),
        Json: JSONB(none_as_null=True),
        list[str]: ARRAY(Text),
        list[UUID]: ARRAY(Uuid),
    }


class Owned(Base):
    """A tenant's row. The tenant leads every key, so no key can reveal or reach another's."""

    __abstract__ = True

    tenant_id: Mapped[UUID] = mapped_column(
        primary_key=True, server_default=text(CURRENT_TENANT), sort_order=-1
    )


def part_of_memory(column: str = "memory_id") -> ForeignKeyConstraint:
    """Erasing the memory takes the row with it."""
    return ForeignKeyConstraint(
        ["tenant_id", column], ["memories.tenant_id", "memories.id"], ondelete="CASCADE"
    )
