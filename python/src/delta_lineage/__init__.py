"""Stamps Delta Lake commits with their SQL, job and source versions, for delta-lineage to crawl."""

from ._batches import for_each_batch
from ._deltalake import commit_properties
from ._sql import sql
from ._stamp import Source
from ._writers import merge, write, write_to

__all__ = ["Source", "commit_properties", "for_each_batch", "merge", "sql", "write", "write_to"]
