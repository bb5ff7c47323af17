const theme = document.getElementById("theme");
const system = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (document.documentElement.dataset.theme ?? (system.matches ? "dark" : "light")) === "dark";
const showTheme = () => (theme.textContent = isDark() ? "Light" : "Dark");

function switchTheme() {
  document.documentElement.dataset.theme = isDark() ? "light" : "dark";
  showTheme();
}

theme.addEventListener("click", switchTheme);
system.addEventListener("change", showTheme);
showTheme();
