const MOST_KEPT = 50_000;

/** `find`, for work that asks the same few questions many times. */
export function remembered<Value>(find: (key: string) => Value): (key: string) => Value {
  const known = new Map<string, { value: Value }>();
  return (key) => {
    if (known.size > MOST_KEPT) known.clear();
    const found = known.get(key) ?? { value: find(key) };
    known.set(key, found);
    return found.value;
  };
}
