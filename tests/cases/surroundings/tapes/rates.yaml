interactions:
- request:
    method: GET
    uri: http://rates.example/today?api_key=sesame-1234
    headers:
      Authorization: [Bearer sesame-1234]
  response:
    status: {code: 200, message: OK}
    headers:
      Content-Type: [text/plain]
      Set-Cookie: [session=sesame-1234]
    body: {string: !!binary MC45Mg==}
version: 1
