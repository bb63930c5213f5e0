// The data inside a report file, or null on a page that has a server to ask.
export const report = JSON.parse(document.getElementById("report")?.textContent ?? "null");
