// Once the site is published again, a browser's cache would mix old checks with new ones.
// So it must ask the server each time whether what it has is still current.
{
  const ordinaryFetch = window.fetch;
  window.fetch = (resource, options) => ordinaryFetch(resource, { ...options, cache: "no-cache" });
}
