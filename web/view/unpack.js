// Follows the references in the data that src/views/web/data.cpp packs.

/**
 * @param {PackedViews} data
 * @returns {View[]}
 */
export function unpackViews({ parts, views, values }) {
  return views.map((indices) => {
    /** @type {any} */
    const view = {};
    parts.forEach((part, at) => {
      view[part] = values[indices[at]];
    });
    return view;
  });
}

/**
 * @param {PackedReport} data
 * @returns {Row[]}
 */
export function unpackRows(data) {
  const views = unpackViews(data);
  const names = data.names.map(([label, demangled, stored]) => ({
    label,
    demangled: demangled || label,
    stored: stored || demangled || label,
  }));
  return data.rows.map(([name, file, after, before = null, change]) => {
    const viewIndex = after ?? before ?? 0;
    const packedChange = change === undefined ? undefined : data.values[change];
    return {
      name: names[name],
      file: data.values[file],
      view: views[viewIndex],
      viewIndex,
      before: after === null || before === null ? undefined : views[before],
      change: packedChange && { ...packedChange, sizes: data.values[packedChange.sizes] },
    };
  });
}
