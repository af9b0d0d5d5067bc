version: 1
interactions:
- request: {method: GET, uri: "https://college.example/", body: null, headers: {}}
  response:
    status: {code: 200, message: OK}
    headers: {}
    body:
      string: |
        <!doctype html><title> College </title><img src="logo.png">
        <a href="apply/#dates">Apply</a> <a href="/apply/">Apply now</a> <a href="#top">Top</a>
        <a href="news?page=2&amp;utm_source=home">News</a> <a href="mailto:office@college.example">Write</a>
        <map><area href="map.pdf" alt="Map"></map> <iframe src="/video"></iframe>
        <a href="https://partner.example/">Partner</a>
- request: {method: GET, uri: "https://college.example/apply/", body: null, headers: {}}
  response:
    status: {code: 200, message: OK}
    headers: {}
    body:
      string: |
        <!doctype html><title>Apply</title><base href="/forms/">
        <meta http-equiv="refresh" content="5; url=2.html"> <!-- <a href="1.html">Old form</a> -->
