// What the server says of itself: its model, task, types, scripts and limits.

export const server = JSON.parse(document.body.dataset.server);

export const isSanskrit = server.task !== "entities";
