// The address holds the state, which is a list of names and values.

const LONGEST_QUERY = 8000; // a longer state goes after the #, which is not sent to the server

export function stateIn(url) {
  return [...new URLSearchParams(url.search), ...new URLSearchParams(url.hash.slice(1))];
}

function addressOf(state) {
  const query = new URLSearchParams(state).toString();
  return `/${query.length > LONGEST_QUERY ? "#" : "?"}${query}`;
}

// A new step is one that the Back button can undo.
export function remember(state, isNewStep) {
  const address = addressOf(state);
  if (address === addressOf(stateIn(location))) return;
  if (isNewStep) history.pushState(null, "", address);
  else history.replaceState(null, "", address);
}
