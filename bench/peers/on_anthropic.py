"""The SDK's tool runner over an in-process transport. It alone also builds and parses HTTP."""

import job  # isort: split

import json

import anthropic
import httpx2


@anthropic.beta_tool
def lookup_order(order_id: str) -> str:
    """Look up an order."""
    return json.dumps(job.lookup_order(order_id))


def script(request):
    if call_id := job.next_call_id():
        block = {"type": "tool_use", "id": call_id, "name": "lookup_order", "input": job.ARGS}
    else:
        block = {"type": "text", "text": job.answer_from(request.content.decode())}
    reply = {"id": "msg", "type": "message", "role": "assistant", "model": "m", "content": [block]}
    reply["stop_reason"] = "tool_use" if call_id else "end_turn"
    reply["usage"] = {"input_tokens": 100, "output_tokens": 20}
    return httpx2.Response(200, json=reply)


http = httpx2.Client(transport=httpx2.MockTransport(script), trust_env=False)
client = anthropic.Anthropic(api_key="fake", base_url="http://127.0.0.1:0", http_client=http)
request = {"model": "m", "max_tokens": 256, "system": job.SYSTEM, "tools": [lookup_order]}
for _ in job.rounds():
    task = {"role": "user", "content": job.TASK}
    reply = client.beta.messages.tool_runner(messages=[task], **request).until_done()
    assert reply.content[0].text == job.ANSWER
