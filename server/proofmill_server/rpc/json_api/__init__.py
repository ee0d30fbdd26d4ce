"""The HTTP and JSON API: one more front of the dispatcher, on uvicorn and Starlette. It knows no operation."""
