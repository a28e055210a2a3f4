// Where keys and values lie, as pairs of halves. It needs `batch_rows` and `tables`.

FUNCTION uint key_pairs() {
  return (p.key_size + 1u) / 2u;
}

FUNCTION uint value_pairs() {
  return (p.value_size + 1u) / 2u;
}

FUNCTION uint page_of(uint row, uint head, uint position) {
  uint table = batch_rows[row * row_words + row_table + (p.window > 0u ? 1u : 0u)];
  uint page = tables[table + position / page_positions];
  return (page * p.heads + head) * page_positions * (key_pairs() + value_pairs());
}

FUNCTION uint key_at(uint page, uint position, uint pair) {
  return page + pair * page_positions + position % page_positions;
}

FUNCTION uint value_at(uint page, uint position, uint pair) {
  return page + key_pairs() * page_positions + position % page_positions * value_pairs() + pair;
}
