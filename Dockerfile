FROM python:3.14-slim
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 LEASTWISE_DATA=/data

COPY requirements.txt /source/
RUN pip install --no-deps --only-binary :all: --requirement /source/requirements.txt
COPY . /source
RUN pip install --no-deps /source \
    && useradd --uid 10001 leastwise \
    && install --directory --owner leastwise --mode 700 /data

USER leastwise
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["leastwise", "serve", "--host", "0.0.0.0"]
