// Runs before the first paint, so that a dark page never flashes white. Print is always light.
const darkSchemeQuery = matchMedia("screen and (prefers-color-scheme: dark)");
const applyTheme = () => (document.documentElement.dataset.bsTheme = darkSchemeQuery.matches ? "dark" : "light");
darkSchemeQuery.addEventListener("change", applyTheme);
applyTheme();
