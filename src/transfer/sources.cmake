target_sources(pitchview_core PRIVATE
  transfer/chunks.c
  transfer/copy_engine.c
  transfer/direct.c
  transfer/indexed.c
  transfer/pageable.c
  transfer/pageable_scales.c
  transfer/peer.c
  transfer/pinned.c
  transfer/ranges.c
  transfer/side.c
  transfer/table.c
  transfer/transfer.c
)
