const $ = (selector) => document.querySelector(selector);
const form = $("#question");
const below = (limit) => Math.floor(Math.random() * limit);

function shuffled(items) {
  const left = [...items];
  return items.map(() => left.splice(below(left.length), 1)[0]);
}

function question(group) {
  const item = group[below(group.length)];
  return { item, shown: shuffled([...study.items[item].pictures.keys()]).slice(0, study.shown) };
}

// Each participant gets their own order of questions and of pictures, with an attention check halfway.
const questions = shuffled(study.groups).map(question);
const check = { ...question(study.groups[0]), asked: below(study.shown) };
questions.splice(Math.ceil(questions.length / 2), 0, check);
let place = 0;
let began = 0;

function ask() {
  const current = questions[place];
  const { text, pictures } = study.items[current.item];
  form.reset();
  $("#place").textContent = `Question ${place + 1} of ${questions.length}`;
  $("progress").value = place / questions.length;
  const order = `This one checks that you are reading: select picture ${"ABCDEFGH"[check.asked]}.`;
  $("#text").textContent = current === check ? order : text;
  form.querySelectorAll("img").forEach((image, position) => (image.src = pictures[current.shown[position]]));
  form.querySelectorAll(".rating").forEach((rating) => (rating.hidden = rating.disabled = current === check));
  $("#place").focus();
  began = performance.now();
}

function finish() {
  const participant = crypto.getRandomValues(new Uint32Array(2)).reduce((all, n) => all + n.toString(36), "");
  const answers = questions.filter((one) => one !== check);
  const sheet = JSON.stringify({ format: study.format, study: study.study, participant, check, answers });
  $("#sheet").value = sheet;
  $("#save").href = URL.createObjectURL(new Blob([sheet], { type: "application/json" }));
  $("#save").download = `answers-${participant}.json`;
  form.hidden = true;
  $("#end").hidden = false;
  $("#end h1").focus();
}

$("#start").onclick = () => {
  $("#welcome").hidden = true;
  form.hidden = false;
  window.onbeforeunload = (event) => event.preventDefault();
  ask();
};
$("#save").onclick = $("#sheet").oncopy = () => {
  window.onbeforeunload = null;
};
form.onsubmit = (event) => {
  event.preventDefault();
  const given = new FormData(form);
  Object.assign(questions[place], {
    position: Number(given.get("position")),
    ratings: [...given.getAll("ratingA"), ...given.getAll("ratingB")].map(Number),
    seconds: Math.round(performance.now() - began) / 1000,
  });
  place += 1;
  if (place < questions.length) ask();
  else finish();
};
